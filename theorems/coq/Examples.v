(* Each theorem applied to a small model, which shows that its hypotheses can be met. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra ring.
From TDVerify Require Import Compatibility Statements Theorems.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Definition low : 'I_2 := ord0.
Definition high : 'I_2 := lift ord0 ord0.

Lemma both_states (P : 'I_2 -> Prop) : P low -> P high -> forall s, P s.
Proof. by move=> at_low at_high s; case: (unliftP low s) => [t|] ->; rewrite ?ord1. Qed.

Lemma sum_of_two (R : ringType) (f : 'I_2 -> R) : \sum_s f s = f low + f high.
Proof. by rewrite big_ord_recl big_ord1. Qed.

(** * Two states with features 1 and 2, and discount 3/4

    The behaviour moves to either state with probability 1/2. The target moves to the high state with
    probability up/2. So up = 1 is on policy, and up = 2 is the example "theta to 2 theta". *)

Section TwoStates.
Variables (R : realFieldType) (up lambda : R).

Definition move_to s t := Edge s t 2%:R^-1 (if t == high then up else 2%:R - up) 0 (3%:R / 4%:R).

Definition two_states : model R 2 1 :=
  Model [:: move_to low low; move_to low high; move_to high low; move_to high high]
    (\matrix_(s, _) s.+1%:R) (fun=> lambda) (fun=> 1).
Local Notation m := two_states.

Definition uniform (s : 'I_2) : R := 2%:R^-1.

Let half_gt0 : 0 < 2%:R^-1 :> R.
Proof. by rewrite invr_gt0 ltr0n. Qed.

Let discount_lt1 : 3%:R / 4%:R < 1 :> R.
Proof. by rewrite ltr_pdivrMr ?ltr0n // mul1r ltr_nat. Qed.

Lemma one_move s t : walk m s [:: move_to s t] t.
Proof. by elim/both_states: s; elim/both_states: t; rewrite /= !inE !eqxx ?orbT. Qed.

Lemma two_states_irreducible : irreducible m.
Proof. by move=> s t; eexists; apply: one_move. Qed.

Lemma uniform_stationary : stationary m uniform.
Proof.
rewrite /uniform; split; [by move=> s; apply: ltW | by rewrite sum_of_two; field |].
by apply: both_states; rewrite !big_cons big_nil /=; field.
Qed.

Lemma features_independent : \rank (features m) = 1%N.
Proof.
rewrite -mxrank_tr rank_rV; apply/eqP; rewrite eqb1; apply/matrix0Pn.
by exists 0, low; rewrite !mxE oner_neq0.
Qed.

Hypotheses (up_gt0 : 0 < up) (up_le2 : up <= 2%:R) (lambda_range : 0 <= lambda <= 1).

Lemma two_states_well_formed : well_formed m.
Proof.
split.
- by apply/allP; rewrite /= half_gt0.
- by apply: both_states; rewrite !big_cons big_nil /=; field.
- by apply/allP; rewrite /= subr_ge0 up_le2 ltW.
- by apply: both_states; rewrite !big_cons big_nil /=; field.
- by apply/allP; rewrite /= (ltW discount_lt1) divr_ge0 ?ler0n.
- by move=> s; apply: lambda_range.
- by move=> s; apply: ler01.
Qed.

Example two_states_valid : valid m.
Proof.
apply: termination_suffices two_states_well_formed _ => s; exists [:: move_to s high], high.
by rewrite one_move /= up_gt0 discount_lt1.
Qed.

Example two_states_mean_traces : 1%:M - K m *m diag (fun=> lambda) \in unitmx.
Proof. exact: traces_have_a_mean two_states_valid. Qed.

Example only_uniform_is_stationary d : stationary m d -> forall s, uniform s = d s.
Proof. exact: stationary_unique two_states_well_formed two_states_irreducible uniform_stationary. Qed.

Example some_stationary : exists d, stationary m d.
Proof. exact: stationary_exists two_states_well_formed. Qed.

Example uniform_positive : forall s, 0 < uniform s.
Proof. exact: stationary_positive two_states_well_formed two_states_irreducible uniform_stationary. Qed.

Let uniform_nonnegative s := ltW (uniform_positive s).

Example two_states_etd_semidefinite : negative_semidefinite (C m (emphasis m uniform)).
Proof. exact: etd_semidefinite two_states_valid uniform_nonnegative. Qed.

Example two_states_etd_definite : negative_definite (C m (emphasis m uniform)).
Proof.
apply: etd_interest_suffices two_states_valid uniform_positive _; rewrite -[RHS]features_independent.
by congr (\rank _); apply/matrixP => s j; rewrite mxE ltr01.
Qed.

Example two_states_emphasized_rank : \rank (features_on m (emphasis m uniform)) = 1%N.
Proof. exact/(etd_definite_iff_full_rank _ _ _ _ _ two_states_valid uniform_nonnegative)/two_states_etd_definite. Qed.
End TwoStates.

Section OnPolicy.
Variables (R : realFieldType) (lambda : R).
Hypothesis lambda_range : 0 <= lambda <= 1.
Let m := two_states 1 lambda.

Let m_valid : valid m.
Proof. by apply: two_states_valid; rewrite ?ltr01 ?ler1n. Qed.

Let same_policy : on_policy m.
Proof. by move=> e listed; apply/eqP; move: e listed; apply/allP; rewrite /= mulr2n addrK eqxx. Qed.

Example on_policy_td_semidefinite : negative_semidefinite (C m (uniform R)).
Proof. exact: on_policy_semidefinite m_valid same_policy _ (uniform_stationary _ _). Qed.

Example on_policy_td_definite : negative_definite (C m (uniform R)).
Proof.
exact: on_policy_definite m_valid same_policy _
  (uniform_stationary _ _) (two_states_irreducible _ _) (features_independent _ _).
Qed.
End OnPolicy.

(* With up = 2 the loop at the high state has gain 3 lambda / 2, which is 3/2, 1 and 1/2 in turn. *)
Section Traces.
Variable R : archimedean_field.
Let m (lambda : R) := two_states 2%:R lambda.
Let a lambda := eligibility_factor (m lambda).
Let c lambda := feature (m lambda) 0.
Let loop := [:: move_to (2%:R : R) high high].

Let positive lambda : forall e, e \in edges (m lambda) -> 0 < probability e.
Proof. by apply/allP; rewrite /= invr_gt0 ltr0n. Qed.

Let factor lambda s t : a lambda (move_to 2%:R s t) = if t == high then 3%:R / 2%:R * lambda else 0.
Proof. by rewrite /a /eligibility_factor /follow_on_factor /=; case: ifP => _; field. Qed.

Let feature_low lambda : c lambda low = 1.
Proof. exact: mxE. Qed.

Let feature_high lambda : c lambda high = 2%:R.
Proof. exact: mxE. Qed.

Let loop_amplifies : 1 < gain (a 1) loop.
Proof. by rewrite /gain big_seq1 factor /= mulr1 ltr_pdivlMr ?ltr0n // mul1r ltr_nat. Qed.

Let nu_of_loop : nu (a 1) (c 1) loop = - 4%:R.
Proof.
by rewrite /nu /gain big_seq1 /= factor feature_high /= (_ : _ - 1 = 2%:R^-1) ?invrK; field.
Qed.

Example loop_blows_up : blows_up (m 1) (a 1) (c 1) high loop 0.
Proof.
have [|||_] := amplifying_cycle _ _ _ (m 1) high loop 0 1 _ (one_move _ _ _ _) loop_amplifies.
- by apply: two_states_well_formed; rewrite ?ltr0n ?ler01 ?lexx.
- by rewrite /= -/(c 1) feature_high mul1r ler0n.
- by rewrite /= -/(c 1) feature_high mul1r ltr0n.
by apply; rewrite nu_of_loop eq_sym oppr_eq0 pnatr_eq0.
Qed.

Example amplified_trace_unbounded : unbounded_from (m 1) (a 1) (c 1) high.
Proof.
pose escape := [:: move_to (2%:R : R) high low; move_to 2%:R low high].
apply: (escaping_cycle_unbounded _ _ _ _ _ _ _ loop escape (@positive 1) (one_move _ _ _ _)).
- by rewrite ltr_normr loop_amplifies.
- by rewrite /= !inE !eqxx ?orbT.
rewrite nu_of_loop /= !factor feature_low feature_high /= -subr_eq0 (_ : _ - _ = 15%:R / 2%:R); last by field.
by rewrite gt_eqF ?divr_gt0 ?ltr0n.
Qed.

Example neutral_trace_unbounded (lambda := 2%:R / 3%:R) : unbounded_from (m lambda) (a lambda) (c lambda) high.
Proof.
apply: (drifting_cycle_unbounded _ _ _ _ _ _ _ loop (@positive lambda) (one_move _ _ _ _)).
  by rewrite /gain big_seq1 factor /lambda /=; field.
by rewrite /= feature_high mulr0 add0r pnatr_eq0.
Qed.

Let third : R := 3%:R^-1.

Let within_four : invariant_intervals (m third) (a third) (c third) (fun=> 0) (fun=> 4%:R).
Proof.
apply/allP; rewrite /= !factor feature_low feature_high /= !mulr0 !add0r !subr0 normr0 mul0r addr0.
rewrite normr1 ler1n !ger0_norm ?mulr_ge0 ?invr_ge0 ?ler0n // (_ : _ + _ * 4%:R = 4%:R) ?lexx //.
by rewrite /third; field.
Qed.

Example damped_trace_bounded s path t :
  walk (m third) s path t -> `|trace_after (a third) (c third) path 0 - 0| <= 4%:R.
Proof. by move=> leads; apply: intervals_bound_trace within_four leads _; rewrite subr0 normr0 ler0n. Qed.

Example damped_trace_from_outside s path t : walk (m third) s path t ->
  `|trace_after (a third) (c third) path 5%:R - 0| <= 4%:R + `|gain (a third) path| * 1.
Proof. by move=> leads; apply: intervals_bound_excess within_four leads _; rewrite subr0 normr_nat mulrSr. Qed.
End Traces.

(** * An episode of two steps, with discount 1 and then 0

    The two features are equal, and a given weighting puts all weight on one state.
    TD(0) is unstable if that is the low state, and stable if it is the high one. *)

Section Episode.
Variable R : realFieldType.

Definition episode : model R 2 2 :=
  Model [:: Edge low high 1 1 0 1; Edge high low 1 1 1 0] (\matrix_(s, _) s.+1%:R) (fun=> 0) (fun=> 1).

Definition only (s t : 'I_2) : R := (t == s)%:R.

Lemma only_nonnegative s : nonnegative (only s).
Proof. by move=> t; apply: ler0n. Qed.

Lemma episode_valid : valid episode.
Proof.
apply: termination_suffices.
  split; try by [apply/allP; rewrite /= ?ltr01 ?ler01 ?lexx | move=> s; rewrite /= ?lexx ler01].
    by apply: both_states; rewrite !big_cons big_nil /= addr0.
  by apply: both_states; rewrite !big_cons big_nil /= addr0 mulr1.
apply: both_states; [exists (edges episode), low | exists (behead (edges episode)), low];
  by rewrite /= !inE !eqxx ltr01 ?orbT.
Qed.

Lemma episode_C w : C episode w = const_mx (w low - 4%:R * w high).
Proof.
rewrite /C /mean_traces; have -> : diag (lambda episode) = 0 by apply/matrixP => s t; rewrite !mxE mul0rn.
rewrite mulmx0 subr0 invmx1 mulmx1; apply/matrixP => i j.
by rewrite !(mxE, sum_of_two) !big_cons !big_nil /= /bump /=; ring.
Qed.

Definition slope s : R := 2%:R * (only s low - 4%:R * only s high).

Lemma episode_basis s :
  matrix_in_basis (features_on episode (only s)) (C episode (only s)) (row s (features episode)) (slope s)%:M.
Proof.
split.
- by rewrite /row_free rank_rV eqb1; apply/matrix0Pn; exists 0, 0; rewrite !mxE pnatr_eq0.
- apply/andP; split.
    by apply: (eq_row_sub s); apply/rowP => j; rewrite !mxE /only eqxx ltr01.
  apply/submxP; exists (\col_t only s t); apply/matrixP => t j; rewrite !(mxE, big_ord1) /only.
  by case: eqP => [->|_]; rewrite ?ltr01 ?mul1r ?ltxx ?mul0r.
- rewrite episode_C mul_mx_scalar; apply/matrixP => i j; rewrite !(mxE, sum_of_two) /slope.
  by move: (s.+1%:R) => size; ring.
Qed.

Example episode_updates s : updates_stay_in (features_on episode (only s)) (C episode (only s)) (b episode (only s)).
Proof. exact: updates_stay_in_span (only_nonnegative s). Qed.

Example scalar_definite (x : R) : 0 < x -> positive_definite (x%:M : 'M_1).
Proof.
move=> positive; apply: (congruence_proves_definite _ _ _ 1%:M (tr_scalar_mx _ _)) => i.
by rewrite trmx1 mul1mx mulmx1 big_pred0 => [|j]; rewrite ?mxE !ord1.
Qed.

Lemma scalar_decrease (x p : R) : decrease x%:M p%:M = (- (x * p) *+ 2)%:M :> 'M_1.
Proof. by rewrite /decrease tr_scalar_mx -!scalar_mxM -raddfD -raddfN mulNrn mulr2n (mulrC p). Qed.

Lemma high_witness : stable_witness (slope high)%:M (1%:M : 'M_1).
Proof.
split; rewrite ?scalar_decrease; apply: scalar_definite; first exact: ltr01.
by rewrite (_ : _ *+ 2 = 16%:R) ?ltr0n // /slope /only /=; ring.
Qed.

Lemma low_witness : unstable_witness (slope low)%:M ((-1)%:M : 'M_1) 0 1%:M.
Proof.
split=> //; last by rewrite /form trmx1 mul1mx mulmx1 mxE ltrN10.
rewrite raddf0 subr0 scalar_decrease; apply: scalar_definite.
by rewrite (_ : _ *+ 2 = 4%:R) ?ltr0n // /slope /only /=; ring.
Qed.

Example high_contracts : contracts (features_on episode (only high)) (C episode (only high)) (b episode (only high)).
Proof. exact: stable_witness_contracts (episode_updates high) (episode_basis high) high_witness. Qed.

Example low_diverges : diverges (features_on episode (only low)) (C episode (only low)) (b episode (only low)).
Proof. exact: unstable_witness_diverges (episode_basis low) low_witness. Qed.

Example low_etd_contracts (w := emphasis episode (only low)) :
  contracts (features_on episode w) (C episode w) (b episode w).
Proof. exact: etd_contracts episode_valid (only_nonnegative low). Qed.
End Episode.

Section EpisodeEigenvalues.
Variable R : rcfType.
Let m := episode R.

Example high_stable : stable (features_on m (only R high)) (C m (only R high)).
Proof. exact: stable_witness_eigenvalues (episode_basis R high) (high_witness R). Qed.

Example low_unstable : unstable (features_on m (only R low)) (C m (only R low)).
Proof. exact: unstable_witness_eigenvalue (episode_basis R low) (low_witness R). Qed.

Example low_etd_stable (w := emphasis m (only R low)) : stable (features_on m w) (C m w).
Proof. exact: etd_stable (episode_valid R) (only_nonnegative R low). Qed.
End EpisodeEigenvalues.

Example high_converges (R : archimedean_field) := contraction_converges _ _ _ _ _ _ (high_contracts R).
Example low_passes_every_bound (R : archimedean_field) := divergence_passes_every_bound _ _ _ _ _ _ (low_diverges R).
