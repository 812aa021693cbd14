(* What all methods share, checked once for a problem; and from it the mean updates of TD and emphatic TD. *)

From Coq Require Import NArith.
From Bignums Require Import BigZ BigQ.
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra.
From TDVerify Require Import Statements Problems Rules Verdicts Numbers Blocks Chains Solutions CheckChains CheckRules.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

(* The witnesses. The returns solve X = (K - I) Phi + K Lambda X, and the reward's solve x = r + K Lambda x. *)
Record solutions := Solutions {
  stationary_solution : integers; outward_tree : seq N; inward_tree : seq N;
  follow_on_shrinks : integers; values_solution : integers;
  eligibility_shrinks : integers; returns_solution : integers; reward_returns_solution : integers }.

Inductive method_solutions := NoneNeeded | FollowOnSolution (f : integers) | TraceSolutions (each : seq trace_solution).

Section Model.
Variable p : problem.
Local Notation n := (state_count p).
Local Notation k := (feature_count p).

(* Each flag says that the witnesses for the blocks after it passed. *)
Record survey := Survey {
  connected : bool; sums_passed : bool; form_passed : bool;
  weighting_passed : bool; found_weighting : block n 1;
  K_passed : bool; found_K : block n n;
  values_passed : bool; found_values : block n 1;
  returns_passed : bool; found_returns : block n k; found_reward_returns : block n 1 }.

Definition features_block := fractions n k (map state_features (states p)).
Definition by_state (f : state -> bigQ) := column n (mkseq (fun s => f (state_at p s)) n).

Local Open Scope block_scope.

Definition surveyed w :=
  let connected := check_irreducible p (outward_tree w) (inward_tree w) in
  let d := if problem_weighting p is Given given then column n given else Sized n 1 (stationary_solution w) in
  let K := chain_block p follow_on_gain in let traced := chain_block p (eligibility_gain p) in
  let rewards := chain_block p (earned p) *m ones n 1 in let Phi := features_block in
  let v := Sized n 1 (values_solution w) in
  let X := Sized n k (returns_solution w) in let x := Sized n 1 (reward_returns_solution w) in
  Survey connected (check_stochastic p) (check_well_formed p)
    (if problem_weighting p is Given _ then true else connected && check_stationary d) d
    (check_shrinks p follow_on_gain (follow_on_shrinks w)) K
    (equal (v - K *m v) rewards) v
    [&& check_shrinks p (eligibility_gain p) (eligibility_shrinks w),
        equal ((identity n - traced) *m X) ((K - identity n) *m Phi) & equal (x - traced *m x) rewards] X x.

Definition weighted_study s passed (w : block n 1) :=
  let Phi := features_block in let positive := indicator n 1 (fun i _ => BigZ.ltb 0 (at_place (line w i) 0)) in
  Study (returns_passed s && passed) (rows_weighted positive Phi)
    (Phi^T *m rows_weighted w (found_returns s)) (Phi^T *m rows_weighted w (found_reward_returns s)).

Definition emphatic_study s (f : block n 1) :=
  let entering := pointwise (found_weighting s) (by_state state_interest) in let lambda := by_state state_lambda in
  weighted_study s (K_passed s && equal ((identity n - found_K s)^T *m f) entering)
    (plus_alike (pointwise lambda entering) (pointwise (ones n 1 - lambda) f)).

Definition studied s m w := match m, w with
  | TD, _ => weighted_study s true (found_weighting s)
  | ETD, FollowOnSolution f => emphatic_study s (Sized n 1 f)
  | Linear r, TraceSolutions each => rule_study (found_weighting s) r each
  | _, _ => Study false (zeros 0 0) (zeros 0 0) (zeros 0 1)
  end.

Local Close Scope block_scope.

Variable R : realFieldType.
Local Notation m := (model_of R p).
Local Notation value := (value R).
Hypothesis shaped : well_shaped p.

Record accurate s : Prop := Accurate {
  connected_accurate : connected s -> irreducible m;
  sums_accurate : sums_passed s -> forall t, \sum_(e <- edges m | source e == t) probability e = 1;
  form_accurate : form_passed s -> well_formed m;
  weighting_accurate : weighting_passed s -> forall property : _ -> Prop,
    property (value (found_weighting s)) -> for_the_weighting property;
  K_accurate : value (found_K s) = K m;
  shrinks_accurate : K_passed s -> shrinks R p follow_on_gain;
  values_accurate : K_passed s -> values_passed s -> value (found_values s) = target_values R p;
  returns_accurate : returns_passed s -> let inverse := invmx (1%:M - K m *m diag (lambda m)) in
    [/\ shrinks R p (eligibility_gain p), value (found_returns s) = inverse *m ((K m - 1%:M) *m features m)
      & value (found_reward_returns s) = inverse *m expected_reward R p] }.

Lemma value_features : value features_block = features m.
Proof. exact: value_fractions. Qed.

Lemma value_by_state f s : value (by_state f) s 0 = number R (f (state_at p s)).
Proof. by rewrite value_column mxE nth_mkseq. Qed.

Theorem survey_accurate w : accurate (surveyed w).
Proof.
split; cbv beta iota zeta delta [surveyed connected sums_passed form_passed weighting_passed found_weighting K_passed
  found_K values_passed found_values returns_passed found_returns found_reward_returns].
- exact: irreducible_checked.
- exact: sums_checked.
- exact: (well_formed_checked R shaped).
- rewrite /for_the_weighting /is_weighting; case: (problem_weighting p) => [|given _ property]; last first.
    by rewrite value_column => holds; exists (column_of R n given).
  case/andP => /(irreducible_checked R) joined /(stationary_checked R) found property holds.
  eexists; split; [exact: found | move=> d' other | exact: holds].
  by apply/colP; apply: (stationary_unique (probabilities_positive shaped) joined other found).
- by rewrite value_chain K_as_chain.
- exact: shrinks_checked.
- move=> /(shrinks_checked R)/(shrinks_invertible shaped) invertible /(equalP R); to_matrices.
  by rewrite 2!value_chain /target_values K_as_chain => /(residual_solves invertible).
- case/and3P => /(shrinks_checked R) shrinking /(equalP R) + /(equalP R); to_matrices.
  rewrite !value_chain value_features K_lambda_as_chain K_as_chain mulmxBl mul1mx.
  have invertible := shrinks_invertible shaped shrinking.
  by move=> /(residual_solves invertible) returns /(residual_solves invertible) reward_returns.
Qed.

Variable s : survey.
Hypothesis trusted : accurate s.

Lemma valid_checked : K_passed s -> form_passed s -> valid m.
Proof.
move=> /(shrinks_accurate trusted) shrinking /(form_accurate trusted) formed.
by split; rewrite // K_as_chain shrinks_invertible.
Qed.

Lemma weighted_checked passed w weights : returns_passed s -> entries (value w) =1 weights ->
  weighted_update weights = update_of R (weighted_study s passed w).
Proof.
case/(returns_accurate trusted) => _ returns reward_returns same.
have same_diag : diag (entries (value w)) = diag weights by congr diag_mx; apply/rowP => t; rewrite 2!mxE.
rewrite /update_of /weighted_study; cbn [study_span study_C study_b study_rows study_dimension]; to_matrices.
rewrite value_features same_diag returns reward_returns value_indicator; congr Update.
- apply/matrixP => t j; rewrite mul_diag_mx mxE [RHS]mxE -same /entries; move: (features m) => Phi.
  by rewrite [X in X * _]mxE [X in X * _]mxE (positive_entry R w t 0); case: ifP; rewrite ?mul1r ?mul0r.
- by rewrite /C /mean_traces !mulmxA.
- by rewrite /mean_traces !mulmxA.
Qed.

Theorem study_accurate method w : study_passed (studied s method w) ->
  has_a_mean R p method /\ mean_update (value (found_weighting s)) method = update_of R (studied s method w).
Proof.
case: method => [||r]; [| case: w => // f | by case: w => // each; apply: rule_checked].
  case/andP => passed _; split; [by case: (returns_accurate trusted passed) | exact: weighted_checked].
case/and3P => passed /(shrinks_accurate trusted) shrinking /(equalP R) solves.
split; first by case: (returns_accurate trusted passed).
apply: weighted_checked => // t; move: solves; rewrite /entries /emphasis /follow_on; to_matrices.
have -> : entrywise (value (found_weighting s)) (value (by_state state_interest)) =
    \col_t (value (found_weighting s) t 0 * interest m t).
  by apply/colP => u; rewrite [LHS]mxE [RHS]mxE value_by_state.
rewrite (K_accurate trusted) linearB [X in X *m _ = _]/= trmx1 => solves; rewrite -[in invmx _ *m _]solves mulKmx; last first.
  by rewrite -unitmx_tr linearB /= trmx1 trmxK K_as_chain shrinks_invertible.
have := value_by_state state_lambda t; move: (value (by_state _)) (value (Sized _ _ _)) (value (found_weighting s)).
by move=> lambdas f' d lambda_is; rewrite !mxE lambda_is.
Qed.
End Model.
