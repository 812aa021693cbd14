(* The step sizes of the papers are diminishing. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix.
From TDVerify Require Import Compatibility Arithmetic Statements RunStatements Limits Series.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Lemma steps_tend_to_zero (R : realFieldType) (a : nat -> R) : diminishing a -> tends_to_zero a.
Proof.
move=> ok eps eps_gt0; have := summable_tends_to_zero (squares_summable ok) (exprn_gt0 2 eps_gt0).
by move/eventually_implies; apply=> t; nra.
Qed.

(* Steps that eventually fall have a finite total variation. *)
Theorem assumption_2_2_suffices (R : realFieldType) (a : nat -> R) : assumption_2_2 a -> diminishing a.
Proof.
case=> in_range falls infinite squares; have a_ge0 t : 0 <= a t by case/andP: (in_range t) => /ltW.
split=> //; apply: (summable_compare ler01 _ (summable_differences a_ge0 _)) => [|eps eps_gt0].
  by apply: (eventually_implies falls) => t down; rewrite mul1r distrC ger0_norm ?subr_ge0.
by apply: (eventually_implies (summable_tends_to_zero squares (exprn_gt0 2 eps_gt0))) => t; nra.
Qed.

Section OrderOneOverT.
Variable R : archimedean_field.

(* By condensation, with blocks that double. *)
Lemma order_1_over_t_squared (r : nat -> R) c : (forall t, 0 <= r t) -> (forall t, r t * t%:R ^+ 2 <= c) -> summable r.
Proof.
move=> r_ge0 bound; have c_ge0 : 0 <= c by have := bound 0%N; rewrite expr2 !mulr0.
apply: (@condensation _ _ 2 c 2%:R^-1) => // [|k t]; first by apply/andP; split; lra.
rewrite exprVn -natrX ler_pdivlMr ?ltr0n ?expn_gt0 // -(ler_nat R) -mulrA => late; apply: le_trans (bound t).
by rewrite ler_wpM2l // expr2 ler_pM ?ler0n.
Qed.

(* Both the squares and the changes of such steps are of order 1/t^2. *)
Theorem slowly_varying_suffices (a : nat -> R) : (forall t, 0 < a t) -> sums_to_infinity a ->
  order_1_over_t a -> order_1_over_t (fun t => `|a t - a t.+1| / a t) -> diminishing a.
Proof.
move=> a_gt0 infinite [c small] [c' slow]; have a_ge0 t := ltW (a_gt0 t).
have scaled_ge0 t : 0 <= a t * t%:R by rewrite mulr_ge0 ?ler0n.
split=> //; [apply: (@order_1_over_t_squared _ (c * c)) | apply: (@order_1_over_t_squared _ (c' * c))] => t //.
- exact: sqr_ge0.
- by rewrite -exprMn expr2 ler_pM.
by rewrite distrC -(divfK (lt0r_neq0 (a_gt0 t)) `|_|) expr2 mulrACA ler_pM // !mulr_ge0 ?invr_ge0 ?ler0n.
Qed.

Variables (c1 c2 : R).
Hypotheses (c1_gt0 : 0 < c1) (c2_gt0 : 0 < c2).
Local Notation a := (harmonic c1 c2).

Lemma harmonic_denominator t : 0 < c2 + t%:R.
Proof. by rewrite ltr_wpDr ?ler0n. Qed.

Lemma harmonic_positive t : 0 < a t.
Proof. by rewrite divr_gt0 ?harmonic_denominator. Qed.

Lemma harmonic_equation t : a t * (c2 + t%:R) = c1.
Proof. by rewrite divfK // gt_eqF ?harmonic_denominator. Qed.

Lemma harmonic_falls t u : (t <= u)%N -> a u <= a t.
Proof. by move=> ordered; rewrite ler_pM2l // lef_pV2 ?posrE ?harmonic_denominator // lerD2l ler_nat. Qed.

(* From any time M, the next M + c2 steps add up to c1 / 2 at least. *)
Lemma harmonic_sums_to_infinity : sums_to_infinity a.
Proof.
move=> N bound; have [K above] := whole_number_above c2.
have blocks j : exists2 M, (N <= M)%N & (c1 / 2%:R) *+ j <= \sum_(N <= t < M) a t.
  elim: j => [|j [M late IH]]; first by exists N; rewrite ?big_geq.
  exists (M + (K + M))%N; first exact: leq_trans late (leq_addr _ _).
  rewrite (@big_cat_nat _ _ _ M) ?leq_addr // mulrSr lerD //=.
  apply: le_trans (ler_sum_nat (fun t inside => harmonic_falls (ltnW (andP inside).2))).
  rewrite sumr_const_nat addKn -[X in _ <= X]mulr_natr {IH}.
  by move: (harmonic_equation (M + (K + M))) (harmonic_positive (M + (K + M))); rewrite !natrD; nra.
have [j /ltW enough] := eventually_once (multiples_pass bound (half_positive c1_gt0)); have [M _ sum] := blocks j.
exists M => t late; apply: le_trans enough (le_trans sum (sum_widen _ (leqnn N) late)) => u.
exact/ltW/harmonic_positive.
Qed.

(* The steps c1 / (c2 + t) are of order 1/t, and so is their relative decrease. *)
Theorem harmonic_suffices : diminishing a /\ order_1_over_t a.
Proof.
have order : order_1_over_t a by exists c1 => t; move: (harmonic_equation t) (harmonic_positive t); nra.
split=> //; apply: slowly_varying_suffices harmonic_positive harmonic_sums_to_infinity order _; exists 1 => t.
have falls := harmonic_falls (leqnSn t); rewrite ger0_norm ?subr_ge0 // mulrAC ler_pdivrMr ?harmonic_positive //.
by move: (harmonic_equation t) (harmonic_equation t.+1); rewrite [t.+1%:R]mulrSr; nra.
Qed.
End OrderOneOverT.
