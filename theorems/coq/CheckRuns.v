(* Sampled runs of one problem: where their limit lies, and that the general theorems apply to them. *)

From Coq Require Import NArith.
From Bignums Require Import BigZ BigQ.
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra.
From TDVerify Require Import Compatibility Statements RunStatements Problems Rules RuleRuns Verdicts Numbers Blocks Forms.
From TDVerify Require Import Stability Steps Convergence Behaviour Emphatic LeastSquares RuleMeans RuleSpan.
From TDVerify Require Import CheckChains CheckRules CheckModel CheckDynamics CheckFixedPoints.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

(** * The limit

    From x0 it is x0 + B^T y, where the rows of B are the basis of the space that the run stays in, and y is the fixed
    point of the mean update in that basis. The approximation is that of y. *)

Definition check_limit p total (C : block total total) (b : block total 1) (S : span) start limit a :=
  let B := echelon_block total S in
  let origin := ((part_block p 0 (feature_count p) total)^T *m column (feature_count p) start)%block in
  let velocity := (C *m origin + b)%block in
  [&& check_columns S velocity, check_approximation (restricted_block C S) (pivot_block total S *m velocity) a &
      check_enclosed limit (origin + B^T *m centre (rank_of S) a) (absolute B^T *m spread (rank_of S) a)].

Section Limits.
Variables (R : archimedean_field) (p : problem) (total : nat) (C : block total total) (b : block total 1) (S : span).
Local Notation value := (value R).
Variables (spanning : nat) (rows : 'M[R]_(spanning, total)).
Local Notation u := (Update rows (value C) (value b)).
Local Notation B := (value (echelon_block total S)).
Local Notation M := (value (restricted_block C S)).

Theorem limit_checked count (W : 'M_(count, total)) P (goes : 'cV_total -> 'cV_total -> Prop) start limit a :
  matrix_in_basis W (value C) B M -> stable_witness M P ->
  (forall theta : 'cV_(feature_count p), in_span W (value C *m with_theta total theta + value b)) ->
  (forall (theta : 'cV_(feature_count p)) x, @fixed R u x -> in_span W (with_theta total theta - x) -> goes (with_theta total theta) x) ->
  check_limit p C b S start limit a -> @converges R p u goes start limit.
Proof.
move=> basis [_ falls] stays sound; have arrives (theta : 'cV_(feature_count p)) velocity y :
    value C *m with_theta total theta + value b = B^T *m velocity -> M *m y + velocity = 0 ->
    let x := with_theta total theta + B^T *m y in @fixed R u x /\ goes (with_theta total theta) x.
  move=> first solves x; have rests : @fixed R u x.
    by rewrite /fixed [update_C _ *m _]mulmxDr addrAC [X in X + _]first (C_in_coordinates basis) -mulmxDr addrC solves mulmx0.
  by split=> //; apply: sound rests _; rewrite opprD addNKr -mulmxN; apply: coordinates_in_span basis _.
have invertible : M \in unitmx.
  apply: injective_invertible => y null; apply/eqP; apply: contraT => /falls.
  by rewrite form_decrease null -(scale0r y) pairing_scalel pairing_scaler !mul0r addr0 oppr0 ltxx.
case/and3P => /(columns_checked R) spanned.
case/(@approximation_checked R (Study true (zeros 0 _) (restricted_block _ _) _)) => y [[solves _] near _] enclosed.
split=> [theta|].
  have /(in_span_basis basis)[velocity first] := stays theta.
  by eexists; apply: (arrives _ _ (invmx M *m - velocity) first); rewrite mulKVmx // addNr.
move: solves spanned; rewrite /fixed; cbn [update_of update_C update_b study_C study_b study_dimension dimension].
to_matrices; rewrite value_part -/(with_theta _ _) => solves /esym/arrives/(_ solves)[rests reaches].
eexists; split; [exact: rests | exact: reaches | apply: (@located_checked R (Study true (zeros 0 _) C b) _ _ _ _ enclosed)].
cbn [study_dimension]; to_matrices; rewrite value_part -/(with_theta _ _) 2![with_theta _ _ + _]addrC -[with_theta _ _]opprK.
exact/encloses_shift/encloses_product.
Qed.
End Limits.

Theorem span_limit_checked (R : archimedean_field) p s (u : update R) (goes : _ -> _ -> Prop) S P positive falling start limit a :
  u = update_of R s ->
  (forall start x, stable_on (update_span u) (update_C u) -> @fixed R u x -> in_span (update_span u) (start - x) -> goes start x) ->
  check_stable (study_span s) (study_C s) (study_b s) S P positive falling ->
  check_limit p (study_C s) (study_b s) S start limit a -> @converges R p u goes start limit.
Proof.
move=> is_u; move: goes; rewrite is_u => goes sound /(stable_in_basis R)[stays basis witness].
apply: (limit_checked basis witness) => [theta | theta x]; first exact: stays.
by apply: sound; do 4!eexists; split; [exact: basis | exact: witness].
Qed.

Section Runs.
Variables (R : archimedean_field) (p : problem) (d : 'cV[R]_(state_count p)).
Local Notation m := (model_of R p).
Hypotheses (shaped : well_shaped p) (connected : irreducible m) (balance : stationary m (entries d)).
Hypothesis sums : forall s, \sum_(e <- edges m | source e == s) probability e = 1.

Lemma behaviour_is_stochastic : stochastic (behaviour m).
Proof. exact: (numbered_stochastic (edges_numbered m) (probabilities_positive shaped) sums). Qed.

Lemma steps_are_stochastic : stochastic (step_chain R p).
Proof. exact: (numbered_stochastic (steps_are_edges R p) (probabilities_positive shaped) sums). Qed.

(** * Rules *)

Section Rules.
Variable r : rule.
Hypothesis has_mean : rule_has_a_mean p R r.
Local Notation u := (rule_update d r).
Local Notation goes := (tends (step_chain R p) (fun=> rule_H R r) (fun=> rule_g R r)).

Lemma rule_tends start x : problem_weighting p = Stationary -> well_typed r ->
  stable_on (update_span u) (update_C u) -> @fixed R u x -> in_span (update_span u) (start - x) -> goes start x.
Proof.
move=> sampled typed stable rests near; split=> [|s0 c1 c2 c1_gt0 c2_gt0]; first exact: steps_are_stochastic.
have [ok fast] := harmonic_suffices c1_gt0 c2_gt0.
exact: (rule_converges shaped sampled steps_are_stochastic connected balance typed has_mean stable rests near ok (or_introl fast)).
Qed.

Lemma entered_rule_tends count (U : 'M_(count, total_width p r)) (theta : 'cV_(feature_count p)) x : keeps_updates d U ->
  stable_on U (update_C u) -> @fixed R u x -> in_span U (with_theta _ theta - x) -> goes (with_theta _ theta) x.
Proof.
case=> _ kept stable rests near; split=> [|s0 c1 c2 c1_gt0 c2_gt0]; first exact: steps_are_stochastic.
have [ok fast] := harmonic_suffices c1_gt0 c2_gt0.
apply: (@rule_converges_on _ _ _ _ s0 false steps_are_stochastic has_mean _ _ U _ _ _ connected balance _ stable rests near ok) => //;
  last by left.
by move=> e past y /kept /[apply] => /(_ theta); rewrite [with_theta _ _ + _]addrC subrK.
Qed.
End Rules.

(** * TD and ETD *)

Variable emphatic : bool.
Hypotheses (shrinking : shrinks R p (eligibility_gain p)) (assumed : emphatic -> valid m).
Local Notation w := (weighting_of d emphatic).
Local Notation u := (weighted_update w).

Lemma problem_sampled : sampled_under m (entries d).
Proof.
split=> //; first exact: behaviour_is_stochastic.
have [v falls] := shrinks_fades shrinking; exists v => s; have [positive smaller] := falls s; split=> //.
pose term (e : edge R _) := probability e * (`|eligibility_factor m e| * v (destination e)).
apply: le_lt_trans smaller; rewrite -(sum_over_edges (edges_numbered m) (fun e => source e == s) term).
rewrite (sum_over_edges (steps_are_edges R p)); apply: ler_sum => e _.
by rewrite number_mul [number R (follow_on_gain _)]number_mul -numbered_position.
Qed.

Lemma earnings_mean : mean_by_state m (@earnings R p) = expected_reward R p.
Proof.
apply/colP => s; rewrite chain_times_column mxE big_map; apply: eq_bigr => e _; rewrite /earnings /earned.
by case: (problem_values p) => [||_]; rewrite !mxE mulr1 ?number_mul.
Qed.

Lemma difference_has_mean : mean_by_state m (@difference R p emphatic) = (K m - 1%:M) *m features m.
Proof.
have plain := td_difference_mean behaviour_is_stochastic.
by rewrite /difference; case: emphatic assumed => // /(_ isT)[/etd_difference_mean]; case: (problem_values p).
Qed.

Lemma trace_is_weighted s0 : weighted_by s0 false problem_sampled (@trace_from R p emphatic s0) w.
Proof.
case: emphatic assumed => [/(_ isT) m_valid | _]; last exact: td_weighted.
by apply: etd_weighted => //; apply: valid_fades => // i; rewrite ger0_norm ?follow_on_factor_ge0 //; case: m_valid.
Qed.

Lemma papers_tend start x : stable_on (update_span u) (update_C u) -> @fixed R u x -> in_span (update_span u) (start - x) ->
  tends (behaviour m) (@sampled_C R p emphatic) (@sampled_b R p emphatic) start x.
Proof.
move=> stable rests near; split=> [|s0 c1 c2 c1_gt0 c2_gt0]; first exact: behaviour_is_stochastic.
have [ok fast] := harmonic_suffices c1_gt0 c2_gt0.
apply: (traced_rule_converges (trace_is_weighted s0) difference_has_mean _ stable _ near ok (or_introl fast)); last by rewrite earnings_mean.
case: emphatic assumed => [/(_ isT) m_valid | _] h; first exact: etd_in_span.
by apply: td_in_span; rewrite -[phi _ _]scale1r; apply: weighted_in_span; rewrite (sampled_positive problem_sampled).
Qed.

Lemma papers_estimate : estimates_converge d emphatic.
Proof.
split=> [|s0 c1 c2 c1_gt0 c2_gt0 C0 b0]; first exact: behaviour_is_stochastic.
have [ok _] := harmonic_suffices c1_gt0 c2_gt0; rewrite [update_b _]/(update_b _) /weighted_update -earnings_mean.
exact: (traced_least_squares ok (trace_is_weighted s0) _ _ _ difference_has_mean).
Qed.
End Runs.

Lemma only_fixed_point (R : realFieldType) (u : update R) x : @fixed R u x -> (forall y, @fixed R u y -> y = x) ->
  update_C u \in unitmx /\ - invmx (update_C u) *m update_b u = x.
Proof.
move=> rests unique; have invertible : update_C u \in unitmx.
  by apply: injective_invertible => y null; apply: (addrI x); rewrite addr0; apply: unique; rewrite /fixed mulmxDr null addr0.
by split=> //; apply: unique; rewrite /fixed mulNmx mulmxN mulKVmx // addNr.
Qed.
