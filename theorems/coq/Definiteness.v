(* When C(w) is negative semidefinite, and when it is definite.

   With P = (I - K Lambda)^-1 K (I - Lambda), the chain seen at the moments when it bootstraps,
   -C(w) = Phi^T diag(w) (I - P) Phi. So all depends on the sign of w^T (I - P), here called the inflow.
   For ETD it is d times the interest. On policy it is d^T (I - K) (I - lambda K)^-1. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra ring.
From TDVerify Require Import Compatibility Statements Forms Substochastic Chains.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section WeightedFeatures.
Variables (R : realFieldType) (n k : nat) (m : model R n k).

Lemma features_on_entry w (x : 'cV_k) s :
  (features_on m w *m x) s 0 = if 0 < w s then (features m *m x) s 0 else 0.
Proof.
by rewrite !mxE; under eq_bigr do rewrite mxE; case: ifP => // _; rewrite big1 // => j _; rewrite mul0r.
Qed.

Lemma weighted_features w : nonnegative w -> (features m)^T *m diag w = (features_on m w)^T *m diag w.
Proof.
move=> w_ge0; apply/matrixP => j s; rewrite !mul_diag !mxE lt_def w_ge0 andbT.
by case: eqP => [->|]; rewrite ?mulr0.
Qed.

Theorem updates_stay_in_span w : nonnegative w -> updates_stay_in (features_on m w) (C m w) (b m w).
Proof.
by move=> w_ge0 theta; rewrite /C /b /mean_traces weighted_features // -!mulmxA -mulmxDr; eexists.
Qed.
End WeightedFeatures.

Section Definiteness.
Variables (R : realFieldType) (n k : nat) (m : model R n k).
Hypothesis m_valid : valid m.
Implicit Types (d w : 'I_n -> R) (x : 'cV[R]_k).

Let formed := m_valid.1.
Let invertible := m_valid.2.
Let K_sub := K_substochastic formed.
Local Notation Lambda := (diag (lambda m)).
Let G := invmx (1%:M - K m *m Lambda).
Let P := G *m (K m *m (1%:M - Lambda)).

Let lambda_ge0 s : 0 <= lambda m s.
Proof. by case/andP: (lambda_in_range formed s). Qed.

Let lambda_le1 s : lambda m s <= 1.
Proof. by case/andP: (lambda_in_range formed s). Qed.

Let KLambda_ge0 : entries_ge0 (K m *m Lambda).
Proof. by move=> s t; rewrite mul_diag mulr_ge0 ?K_sub.1. Qed.

Let KLambda_le_K s t : (K m *m Lambda) s t <= K m s t.
Proof. by rewrite mul_diag ler_piMr ?K_sub.1. Qed.

Theorem traces_have_a_mean : 1%:M - K m *m Lambda \in unitmx.
Proof. by apply: (smaller_invertible K_sub invertible) => s t; rewrite ger0_norm. Qed.

Let G_ge0 : entries_ge0 G.
Proof.
apply: inverse_ge0 traces_have_a_mean; split=> // s.
by apply: le_trans (K_sub.2 s); apply: ler_sum.
Qed.

Let one_minus_P : 1%:M - P = G *m (1%:M - K m).
Proof.
rewrite -{1}(mulVmx traces_have_a_mean) -/G -mulmxBr [K m *m (_ - _)]mulmxBr.
by rewrite mulmx1 opprB addrA subrK.
Qed.

Let P_substochastic : substochastic P.
Proof.
split=> [|s].
  by apply: product_ge0 => // s t; rewrite mulmxBr mulmx1 mxE [X in _ + X]mxE subr_ge0.
rewrite -subr_ge0 -(residual_of_ones _ _ 0) one_minus_P -mulmxA; apply: product_ge0 => // t c.
by rewrite residual_of_ones subr_ge0 K_sub.2.
Qed.

Let form_of_C w x : form (C m w) x = - form (diag w *m (1%:M - P)) (features m *m x).
Proof.
rewrite -form_congruent -form_opp one_minus_P /C /mean_traces -/G.
by rewrite -[K m - _]opprB mulmxN mulNmx !mulmxA.
Qed.

Definition inflow w := \row_s w s *m (invmx (1%:M - K m *m Lambda) *m (1%:M - K m)).

Section NonnegativeInflow.
Variable w : 'I_n -> R.
Hypotheses (w_ge0 : nonnegative w) (inflow_ge0 : entries_ge0 (inflow w)).

Let inflow_of_P_ge0 : entries_ge0 (\row_s w s *m (1%:M - P)).
Proof. by rewrite one_minus_P. Qed.

Lemma inflow_semidefinite : negative_semidefinite (C m w).
Proof. by move=> x; rewrite form_of_C oppr_le0 dirichlet_ge0. Qed.

Lemma inflow_strict x : features_on m w *m x != 0 -> form (C m w) x < 0.
Proof.
rewrite lt_neqAle inflow_semidefinite andbT form_of_C oppr_eq0; apply: contra_neq => vanishes.
have P_invertible : 1%:M - P \in unitmx by rewrite one_minus_P unitmx_mul unitmx_inv traces_have_a_mean.
apply/colP => s; rewrite features_on_entry [RHS]mxE; case: ifP => // /gt_eqF weighted.
have /eqP := dirichlet_eq0 P_substochastic w_ge0 inflow_of_P_ge0 P_invertible vanishes s.
by rewrite mulf_eq0 weighted => /eqP.
Qed.

Lemma inflow_definite : negative_definite (C m w) <-> \rank (features_on m w) = k.
Proof.
split=> [definite | /full_rankP injective x nonzero].
  apply/full_rankP => x null; apply/eqP; apply: contraT => /definite.
  by rewrite /form /C /mean_traces weighted_features // !mulmxA -trmx_mul null trmx0 !mul0mx mxE ltxx.
by apply: inflow_strict; apply: contra_neq nonzero; apply: injective.
Qed.
End NonnegativeInflow.

Section Emphatic.
Variable d : 'I_n -> R.
Hypothesis d_ge0 : nonnegative d.

Let weighted_interest := \row_s (d s * interest m s).

Let weighted_interest_ge0 : entries_ge0 weighted_interest.
Proof. by move=> i s; rewrite mxE mulr_ge0 ?(interest_nonnegative formed). Qed.

Let follow_on_row : \row_s follow_on m d s = weighted_interest *m invmx (1%:M - K m).
Proof.
apply/rowP => s; rewrite mxE /follow_on -[X in X - _^T]trmx1 -linearB /= -trmx_inv !mxE.
by apply: eq_bigr => t _; rewrite !mxE mulrC.
Qed.

Lemma follow_on_equation s : follow_on m d s = d s * interest m s + \sum_t follow_on m d t * K m t s.
Proof.
have /rowP/(_ s) := mulmxKV invertible weighted_interest.
rewrite -follow_on_row mulmxBr mulmx1 !mxE => <-.
by under [X in _ - X]eq_bigr do rewrite [X in X * _]mxE; rewrite subrK.
Qed.

Let inherited_ge0 s : 0 <= \sum_t follow_on m d t * K m t s.
Proof.
apply: sumr_ge0 => t _; rewrite mulr_ge0 ?K_sub.1 //.
by have := product_ge0 weighted_interest_ge0 (inverse_ge0 K_sub invertible) 0 t; rewrite -follow_on_row mxE.
Qed.

Let emphasis_equation s :
  emphasis m d s = d s * interest m s + (1 - lambda m s) * \sum_t follow_on m d t * K m t s.
Proof. by rewrite /emphasis follow_on_equation; move: (\sum_t _) => inherited; ring. Qed.

Lemma emphasis_ge_interest s : d s * interest m s <= emphasis m d s.
Proof. by rewrite emphasis_equation lerDl mulr_ge0 ?subr_ge0. Qed.

Lemma emphasis_ge0 : nonnegative (emphasis m d).
Proof.
by move=> s; apply: le_trans (emphasis_ge_interest s); rewrite mulr_ge0 ?(interest_nonnegative formed).
Qed.

Lemma emphasis_inflow : inflow (emphasis m d) = \row_s (d s * interest m s).
Proof.
rewrite /inflow; have -> : \row_s emphasis m d s = \row_s follow_on m d s *m (1%:M - K m *m Lambda).
  apply/rowP => s; rewrite mulmxBr mulmx1 mulmxA [RHS]mxE [X in _ + X]mxE mul_diag !mxE.
  under eq_bigr do rewrite [X in X * _]mxE.
  by rewrite emphasis_equation follow_on_equation mulrBl mul1r addrA [_ * lambda m s]mulrC.
by rewrite mulmxA mulmxK ?traces_have_a_mean // follow_on_row mulmxKV.
Qed.

Lemma emphasis_inflow_ge0 : entries_ge0 (inflow (emphasis m d)).
Proof. by rewrite emphasis_inflow. Qed.

Theorem etd_semidefinite : negative_semidefinite (C m (emphasis m d)).
Proof. exact: inflow_semidefinite emphasis_ge0 emphasis_inflow_ge0. Qed.

Theorem etd_definite_iff_full_rank :
  negative_definite (C m (emphasis m d)) <-> \rank (features_on m (emphasis m d)) = k.
Proof. exact: inflow_definite emphasis_ge0 emphasis_inflow_ge0. Qed.
End Emphatic.

Theorem etd_interest_suffices d :
  (forall s, 0 < d s) -> \rank (features_on m (interest m)) = k -> negative_definite (C m (emphasis m d)).
Proof.
move=> d_gt0 /full_rankP injective; have d_ge0 s := ltW (d_gt0 s).
apply/(etd_definite_iff_full_rank d_ge0)/full_rankP => x /colP null; apply/injective/colP => s.
rewrite features_on_entry; case: ifP => [interesting|_]; last by rewrite mxE.
by rewrite -null features_on_entry (lt_le_trans _ (emphasis_ge_interest d_ge0 s)) ?mulr_gt0.
Qed.

Section OnPolicy.
Variable d : 'I_n -> R.
Hypotheses (same_policy : on_policy m) (same_lambda : constant_lambda m) (d_stationary : stationary m d).

Let d_ge0 : nonnegative d.
Proof. by case: d_stationary. Qed.

Let factors_commute : G *m (1%:M - K m) = (1%:M - K m) *m G.
Proof.
have Lambda_central A : Lambda *m A = A *m Lambda.
  by apply/matrixP => s t; rewrite diag_mul mul_diag mulrC (same_lambda s t).
apply: (canRL (mulmxK traces_have_a_mean)); rewrite -mulmxA; apply: (canLR (mulKmx traces_have_a_mean)).
by rewrite mulmxBl mul1mx [RHS]mulmxBr mulmx1 mulmxBr mulmxBl mulmx1 mul1mx -mulmxA Lambda_central.
Qed.

Lemma on_policy_inflow_ge0 : entries_ge0 (inflow d).
Proof.
rewrite /inflow factors_commute mulmxA; apply: product_ge0 => // i t.
rewrite mulmxBr mulmx1 !mxE subr_ge0; under eq_bigr do rewrite [X in X * _]mxE.
have [_ _ ->] := d_stationary; rewrite row_times_K.
apply: ler_listed_sum => e listed; have /andP[_ discount_le1] := discount_in_range formed listed.
by rewrite same_policy // mulr1 ler_wpM2l // ler_piMr // ltW ?(probability_positive formed).
Qed.

Theorem on_policy_semidefinite : negative_semidefinite (C m d).
Proof. exact: inflow_semidefinite d_ge0 on_policy_inflow_ge0. Qed.

Theorem on_policy_definite : irreducible m -> \rank (features m) = k -> negative_definite (C m d).
Proof.
move=> connected independent; apply/(inflow_definite d_ge0 on_policy_inflow_ge0).
suff -> : features_on m d = features m by [].
by apply/matrixP => s j; rewrite mxE (stationary_positive (probability_positive formed) connected d_stationary).
Qed.
End OnPolicy.
End Definiteness.
