(* Huber's function: x^2 near 0, and linear far from it. It is the Lyapunov function of the law of large numbers.
   A move y costs at most y^2 beyond the tangent, as with the square, and also at most 4 |y|. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix.
From TDVerify Require Import Compatibility Arithmetic.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Huber.
Variable R : realFieldType.
Implicit Types x y d v : R.

Definition clip x := if x < -1 then -1 else if 1 < x then 1 else x.
Definition huber x := 2%:R * clip x * x - clip x ^+ 2.
Definition cost y := Num.min (y ^+ 2) (4%:R * `|y|).

Lemma clipP x : [\/ x <= -1 /\ clip x = -1, 1 <= x /\ clip x = 1 | [/\ -1 <= x, x <= 1 & clip x = x]].
Proof.
by rewrite /clip; case: ltrP => [/ltW|]; last case: ltrP => [/ltW|]; [constructor 1 | constructor 2 | constructor 3].
Qed.

Lemma clip_range x : -1 <= clip x /\ clip x <= 1.
Proof. by case: (clipP x) => -[] *; split; lra. Qed.

(* It is the largest of the lines 2 d x - d^2 with d in [-1, 1], by this margin. *)
Lemma huber_above x d : -1 <= d -> d <= 1 -> 2%:R * d * x - d ^+ 2 + (clip x - d) ^+ 2 <= huber x.
Proof. by rewrite /huber; case: (clipP x) => [[? ->] | [? ->] | [? ? ->]]; nra. Qed.

Lemma huber_tangent x d : -1 <= d -> d <= 1 -> 2%:R * d * x - d ^+ 2 <= huber x.
Proof. by move=> low /(huber_above x low); apply: le_trans; rewrite lerDl sqr_ge0. Qed.

Lemma huber_ge0 x : 0 <= huber x.
Proof. by apply: le_trans (@huber_tangent x 0 _ _); lra. Qed.

Lemma between_sizes y : - `|y| <= y /\ y <= `|y|.
Proof. by apply/andP; rewrite -ler_norml. Qed.

(* Its slope is at most 2. *)
Lemma huber_lipschitz x y : huber (x + y) <= huber x + 2%:R * `|y|.
Proof.
have [low high] := clip_range (x + y); have := huber_tangent x low high; have [? ?] := between_sizes y.
by rewrite [huber (x + y)]/huber; nra.
Qed.

(* It lies below its tangent plus the cost of the move. *)
Lemma huber_smooth x y : huber (x + y) <= huber x + 2%:R * clip x * y + cost y.
Proof.
rewrite -lerBlDl le_min; apply/andP; split.
  have [low high] := clip_range (x + y); move: (huber_above x low high) (sqr_ge0 (y + clip x - clip (x + y))).
  by rewrite [huber (x + y)]/huber; lra.
by have [? ?] := clip_range x; have [? ?] := between_sizes y; move: (huber_lipschitz x y); nra.
Qed.

(* Shrinking x shrinks it at least in proportion. *)
Lemma huber_scale c x : 0 <= c -> c <= 1 -> huber (c * x) <= c * huber x.
Proof.
move=> c_ge0 c_le1; have [low high] := clip_range (c * x).
move: (ler_wpM2l c_ge0 (huber_tangent x low high)) (ler_wpM2l (sqr_ge0 (clip (c * x))) c_le1).
by rewrite [huber (c * x)]/huber; lra.
Qed.

(* Where it is small, so is x. *)
Lemma huber_controls x d : 0 < d -> d <= 1 -> 2%:R * d * `|x| <= huber x + d ^+ 2.
Proof.
move=> d_gt0 d_le1; rewrite -lerBlDr; case: (ger0P x) => _; first by apply: huber_tangent; lra.
by apply: le_trans (@huber_tangent x (- d) _ _); lra.
Qed.

Lemma cost_ge0 y : 0 <= cost y.
Proof. by rewrite le_min sqr_ge0 mulr_ge0 ?ler0n. Qed.

Lemma cost_gt0 y : 0 < y -> 0 < cost y.
Proof. by move=> y_gt0; rewrite lt_min exprn_gt0 // mulr_gt0 ?ltr0n // gtr0_norm. Qed.

(* The cost grows with the size of the move. *)
Lemma cost_le y v : `|y| <= `|v| -> cost y <= cost v.
Proof.
move=> smaller; rewrite le_min !ge_min -[y ^+ 2]real_normK ?num_real // -[v ^+ 2]real_normK ?num_real //.
by rewrite !expr2 ler_pM // (ler_wpM2l (ler0n R 4) smaller) orbT.
Qed.

(* The cost of a bounded part is its square, and that of the rest is linear. *)
Lemma cost_split y bound rest : 0 <= rest -> `|y| <= bound + rest -> cost y <= 4%:R * bound ^+ 2 + 8%:R * rest.
Proof.
move=> rest_ge0 split; rewrite ge_min -[y ^+ 2]real_normK ?num_real //; have size_ge0 := normr_ge0 y.
by apply/orP; have [small | large] := lerP rest bound; [left | right]; nra.
Qed.
End Huber.
