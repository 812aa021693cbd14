(* The norm l1, the continuity of solving C x + b = 0, and a norm that the mean iteration of a stable C contracts. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra.
From TDVerify Require Import Compatibility Arithmetic Statements RunStatements Forms Iteration Limits Series.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section L1.
Variable R : realFieldType.

Lemma l1_ge0 k l (A : 'M[R]_(k, l)) : 0 <= l1 A.
Proof. by do 2!apply: sumr_ge0 => ? _. Qed.

Lemma entry_le_l1 k l (A : 'M[R]_(k, l)) i j : `|A i j| <= l1 A.
Proof.
apply: le_trans (@term_le_sum _ _ (fun j => `|A i j|) j _) (@term_le_sum _ _ (fun i => \sum_j `|A i j|) i _) => // ?.
exact: sumr_ge0.
Qed.

Lemma l1_le0 k l (A : 'M[R]_(k, l)) : l1 A <= 0 -> A = 0.
Proof. by move=> null; apply/matrixP => i j; apply/eqP; rewrite mxE -normr_le0 (le_trans (entry_le_l1 A i j)). Qed.

Lemma l1_add k l (A B : 'M[R]_(k, l)) : l1 (A + B) <= l1 A + l1 B.
Proof. by do 2!(rewrite -big_split; apply: ler_sum => ? _ /=); rewrite mxE ler_normD. Qed.

Lemma l1_scale k l c (A : 'M[R]_(k, l)) : l1 (c *: A) = `|c| * l1 A.
Proof. by do 2!(rewrite mulr_sumr; apply: eq_bigr => ? _); rewrite mxE normrM. Qed.

Lemma l1_opp k l (A : 'M[R]_(k, l)) : l1 (- A) = l1 A.
Proof. by rewrite -scaleN1r l1_scale normrN normr1 mul1r. Qed.

Lemma l1_sub k l (A B : 'M[R]_(k, l)) : l1 (A - B) <= l1 A + l1 B.
Proof. by rewrite -(l1_opp B) l1_add. Qed.

(* The norm of a product is at most the product of the norms. *)
Lemma l1_mul k l r (A : 'M[R]_(k, l)) (B : 'M_(l, r)) : l1 (A *m B) <= l1 A * l1 B.
Proof.
rewrite mulr_suml; apply: ler_sum => i _; apply: (@le_trans _ _ (\sum_j \sum_c `|A i c * B c j|)).
  by apply: ler_sum => j _; rewrite mxE ler_norm_sum.
rewrite exchange_big mulr_suml; apply: ler_sum => c _; under eq_bigr do rewrite normrM.
by rewrite -mulr_sumr ler_wpM2l // (@term_le_sum _ _ (fun c => \sum_j `|B c j|)) // => ?; apply: sumr_ge0.
Qed.

Lemma l1_column k (x : 'cV[R]_k) : l1 x = \sum_i `|x i 0|.
Proof. by apply: eq_bigr => i _; rewrite big_ord1. Qed.

(* A bound on G and g bounds G y + g. *)
Lemma l1_affine k (G : 'M[R]_k) (y g : 'cV_k) bound :
  l1 G <= bound -> l1 g <= bound -> l1 (G *m y + g) <= bound * (l1 y + 1).
Proof. by move=> G_le g_le; move: (l1_add (G *m y) g) (l1_mul G y) (ler_wpM2r (l1_ge0 y) G_le); lra. Qed.

(* Near an invertible C every matrix is invertible, and the solution moves little. *)
Lemma solution_continuous k (C : 'M[R]_k) (b : 'cV_k) eps : C \in unitmx -> 0 < eps -> exists2 delta, 0 < delta &
  forall C' b', l1 (C' - C) + l1 (b' - b) <= delta -> C' \in unitmx /\ l1 (- invmx C' *m b' - - invmx C *m b) <= eps.
Proof.
move=> invertible eps_gt0; set x := - invmx C *m b; have inverse_ge0 := l1_ge0 (invmx C).
have [d1 [d1_gt0 _ half]] := small_multiple (2%:R * l1 (invmx C)) ltr01.
have [d2 [d2_gt0 _ fits]] := small_multiple (2%:R * l1 (invmx C) * (l1 x + 1)) eps_gt0.
exists (Num.min d1 d2) => [|C' b']; first by rewrite lt_min d1_gt0.
rewrite le_min => /andP[near1 near2]; have C_ge0 := l1_ge0 (C' - C); have b_ge0 := l1_ge0 (b' - b).
have expands (y : 'cV_k) : l1 y <= 2%:R * l1 (invmx C) * l1 (C' *m y).
  have := l1_mul (invmx C) (C' *m y - (C' - C) *m y); rewrite -{1}mulmxBl subKr mulKmx //.
  have small : l1 (invmx C) * l1 (C' - C) <= 2%:R^-1 by nra.
  move: (ler_wpM2l inverse_ge0 (le_trans (l1_sub (C' *m y) _) (lerD (lexx _) (l1_mul (C' - C) y)))).
  by move: (ler_wpM2r (l1_ge0 y) small); lra.
have invertible' : C' \in unitmx.
  by apply: injective_invertible => y null; apply/l1_le0/(le_trans (expands y));
    rewrite null -(scale0r 0) l1_scale normr0; lra.
split=> //; apply: le_trans (expands _) (le_trans _ fits); rewrite -[X in _ <= X]mulrA ler_wpM2l ?mulr_ge0 ?ler0n //.
have -> : C' *m (- invmx C' *m b' - x) = - ((C' - C) *m x + (b' - b)).
  have solves (A : 'M[R]_k) (y : 'cV_k) : A \in unitmx -> A *m (- invmx A *m y) = - y.
    by move=> ?; rewrite mulNmx mulmxN mulKVmx.
  rewrite [LHS]mulmxBr solves // [in RHS]mulmxBl [C *m x]solves //; move: (C' *m x) => y.
  by apply/colP => i; rewrite !mxE; lra.
by rewrite l1_opp mulrC l1_affine //; lra.
Qed.

(* A norm between l1 and kappa l1, which a short step s of the mean iteration shrinks by the factor 1 - mu s. *)
Record contraction k (C : 'M[R]_k) (norm : 'cV[R]_k -> R) (kappa mu short : R) : Prop := Contraction {
  contraction_constants : [/\ 0 <= kappa, 0 < mu, mu <= 1 & 0 < short];
  norm_above : forall x, l1 x <= norm x;
  norm_add : forall x y, norm (x + y) <= norm x + kappa * l1 y;
  norm_contracts : forall x s, 0 <= s -> s <= short -> norm (x + s *: (C *m x)) <= (1 - mu * s) * norm x }.

(* The sum of l1 over the steps that halve it is such a norm. A shorter step is a convex combination. *)
Lemma halving_contraction k (C : 'M[R]_k) step t : 0 < step ->
  (forall x, l1 (linear_iterate C step t.+1 x) <= l1 x / 2%:R) -> exists norm kappa mu, contraction C norm kappa mu step.
Proof.
move=> step_gt0 halves; pose T := 1%:M + step *: C.
have stepT x : x + step *: (C *m x) = T *m x by rewrite mulmxDl mul1mx scalemxAl.
pose norm := fix norm (j : nat) (x : 'cV[R]_k) {struct j} : R := if j is i.+1 then l1 x + norm i (T *m x) else 0.
have norm_ge0 j x : 0 <= norm j x by elim: j x => //= j IH x; rewrite addr_ge0 ?l1_ge0.
have triangle j x y : norm j (x + y) <= norm j x + norm j y.
  by elim: j x y => [|j IH] x y /=; rewrite ?addr0 // addrACA mulmxDr lerD ?l1_add.
have scales j s x : 0 <= s -> norm j (s *: x) = s * norm j x.
  by move=> s_ge0; elim: j x => [|j IH] x /=; rewrite ?mulr0 // -scalemxAr IH l1_scale ger0_norm // mulrDr.
have telescopes j x : l1 x + norm j (T *m x) = norm j x + l1 (linear_iterate C step j x).
  by elim: j x => [|j IH] x; rewrite ?addr0 ?add0r // /linear_iterate iterSr stepT /= IH addrA.
have [kappa kappa_ge0 upper] : exists2 kappa, 0 <= kappa & forall x, norm t.+1 x <= kappa * l1 x.
  elim: t.+1 => [|j [K K_ge0 IH]]; first by exists 0 => // x; rewrite mul0r.
  exists (1 + K * l1 T) => [|x /=]; first by rewrite addr_ge0 ?mulr_ge0 ?ler01 ?l1_ge0.
  by move: (IH (T *m x)) (ler_wpM2l K_ge0 (l1_mul T x)); lra.
have [mu [mu_gt0 mu_le1 fits]] := small_multiple (2%:R * step * kappa) ltr01.
exists (norm t.+1), kappa, mu; split=> // [x | x y | x s s_ge0 short]; first by rewrite /= lerDl.
  by apply: le_trans (triangle _ _ _) _; rewrite lerD2l.
have [w [w_ge0 rest_ge0 ->]] : exists w, [/\ 0 <= w, 0 <= 1 - w & s = w * step].
  by exists (s / step); rewrite divfK ?gt_eqF // subr_ge0 ler_pdivrMr // mul1r divr_ge0 // ltW.
have -> : x + (w * step) *: (C *m x) = (1 - w) *: x + w *: (T *m x).
  by rewrite -stepT scalerDr addrA -scalerDl subrK scale1r scalerA.
apply: le_trans (triangle _ _ _) _; rewrite !scales //; move: (norm t.+1) (telescopes t.+1 x) (upper x) => N same below.
have : N (T *m x) <= (1 - mu * step) * N x.
  by move: (halves x) (ler_wpM2l (ltW (mulr_gt0 mu_gt0 step_gt0)) below) (ler_wpM2l (l1_ge0 x) fits); lra.
by move/(ler_wpM2l w_ge0); lra.
Qed.
End L1.

(* A Lyapunov matrix makes the squared norm fall geometrically, so enough steps halve l1. *)
Lemma witness_contraction (R : archimedean_field) k (C P : 'M[R]_k) :
  stable_witness C P -> exists short norm kappa mu, contraction C norm kappa mu short.
Proof.
move=> witness; have [step [rate [step_gt0 rate_gt0 below1 decays]]] := stable_form_decays witness.
have [lower lower_gt0 coercive] := definite_coercive witness.1; have [upper upper_gt0 bounded] := form_bounded P.
have [d [d_gt0 _ fits]] := small_multiple k%:R (half_positive (@ltr01 R)).
have /powers_small/(_ (mulr_gt0 lower_gt0 (exprn_gt0 2 d_gt0))) : 0 < 1 - step * rate < 1 by apply/andP; split; nra.
case/(_ upper) => t /(_ t.+1 (leqnSn t)) tiny; exists step; apply: (@halving_contraction _ _ _ _ t) => // x.
have /(decays step t.+1 x) : 0 < step <= step by rewrite step_gt0 lexx.
have : 0 <= (1 - step * rate) ^+ t.+1 by rewrite exprn_ge0 // subr_ge0 ltW.
move: (linear_iterate _ _ _ _) ((1 - _) ^+ _) tiny => y r tiny r_ge0 falls.
apply: (@le_trans _ _ (k%:R * (d * l1 x))); last by move: (ler_wpM2r (l1_ge0 x) fits); lra.
rewrite mulr_natl -[k in _ *+ k]card_ord -sumr_const [X in X <= _]l1_column; apply: ler_sum => i _.
rewrite -ler_sqr ?nnegrE ?mulr_ge0 ?l1_ge0 ?(ltW d_gt0) // real_normK ?num_real // -(ler_pM2l lower_gt0).
have squares : squared_norm x <= l1 x ^+ 2.
  rewrite expr2 {1}l1_column mulr_suml; apply: ler_sum => j _.
  by rewrite -real_normK ?num_real // expr2 ler_wpM2l ?entry_le_l1.
have start : form P x <= upper * l1 x ^+ 2 by apply: le_trans (ler_norm _) (le_trans (bounded x) _); rewrite ler_pM2l.
move: (ler_wpM2l (ltW lower_gt0) (entry_le_squared_norm y i)) (coercive y) (ler_wpM2l r_ge0 start).
by move: (ler_wpM2l (sqr_ge0 (l1 x)) tiny); lra.
Qed.
