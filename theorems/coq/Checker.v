(* The checks that a proof about one model runs, and the theorems that they imply its claims.
   A file written by `tdverify check --coq` imports this one and nothing else. *)

From Coq Require Import NArith.
From Coq Require String.
From Bignums Require Import BigN BigZ BigQ.
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix.
From TDVerify Require Import Statements RunStatements Problems Rules RuleRuns Verdicts Numbers Blocks Stability.
From TDVerify Require Import CheckChains CheckRules CheckModel CheckDynamics CheckFixedPoints CheckTraces CheckEntered CheckRuns.
Set Implicit Arguments.
Unset Strict Implicit.
Import GRing.Theory.

Inductive witness :=
  | NoWitness
  | Congruence (congruence : integers)
  | SingularCongruence (rows : span) (congruence null : integers)
  | Direction (vector : integers)
  | Lyapunov (space : basis) (matrix positive falling : integers)
  | IndefiniteLyapunov (space : basis) (matrix : integers) (shift : bigQ) (falling vector : integers)
  | EnteredLyapunov (space : span) (memories : memory_spans) (matrix positive falling : integers)
  | EnteredIndefinite (space : span) (matrix : integers) (shift : bigQ) (falling : integers) (routes : seq (seq move))
  | Near (point : approximation)
  | Approaches (stability : witness) (limit : approximation)
  | Intervals (centres : seq (seq bigQ)) (radii : seq bigQ)
  | Growth (component state : N) (cycle escape : seq N) (nu : bigQ).

Section Checker.
Variable p : problem.

Definition check_verdict (shared : survey p) s v w :=
  let W := study_span s in let C := study_C s in let b := study_b s in let k := study_dimension s in
  match v, w with
  | NegativeDefinite, Congruence T => check_positive (- C) T
  | OnlySemidefinite, SingularCongruence rows T x => check_only_semidefinite C rows T x
  | NotSemidefinite, Direction x => all_positive (form_block C x)
  | Stable, Lyapunov space P positive falling => check_stable W C b space P positive falling
  | Unstable, IndefiniteLyapunov space P shift falling x => check_unstable W C b space P shift falling x
  | NoFixedPoint, Direction y => check_obstruction C b y
  | OneFixedPoint x, Near a => [&& check_approximation C b a, check_located k a x & vanishes (null_block k a)]
  | ManyFixedPoints x, Near a => [&& check_approximation C b a, check_located k a x & check_many C a]
  | FixedPointError error, Near a => check_approximation C b a && check_error k a shared error
  | _, _ => false
  end.

Definition check_method shared s v w :=
  [&& well_shaped p, weighting_passed shared, study_passed s & check_verdict shared s v w].

(* The C and b of a study, as blocks with the rule's number of weights. *)
Definition rule_C r s := Sized (total_width p r) (total_width p r) (study_C s).
Definition rule_b r s := Sized (total_width p r) 1 (study_b s).

Definition check_entered (shared : survey p) r s v w := [&& well_shaped p, weighting_passed shared, study_passed s & match v, w with
  | Stable, EnteredLyapunov space spans P positive falling =>
      check_entered_stable (rule_C r s) (rule_b r s) space spans P positive falling
  | Unstable, EnteredIndefinite space P shift falling routes =>
      check_entered_unstable (rule_C r s) (rule_b r s) space P shift falling routes
  | _, _ => false
  end].

Definition check_span_limit s start limit w := if w is Approaches (Lyapunov space P positive falling) a then
  check_stable (study_span s) (study_C s) (study_b s) space P positive falling &&
  check_limit p (study_C s) (study_b s) space start limit a else false.

Definition check_papers_outcome shared s o w := match o with
  | Converges start limit => check_span_limit s start limit w
  | EstimatesConverge => true
  | LeastSquaresConverges limit => check_verdict shared s (OneFixedPoint limit) w
  end.

Definition check_outcome (shared : survey p) m s o w := match m, o, w with
  | TD, _, _ => check_papers_outcome shared s o w
  | ETD, _, _ => [&& K_passed shared, form_passed shared & check_papers_outcome shared s o w]
  | Linear r, Converges start limit, Approaches (EnteredLyapunov space spans P positive falling) a =>
      check_entered_stable (rule_C r s) (rule_b r s) space spans P positive falling &&
      check_limit p (rule_C r s) (rule_b r s) space start limit a
  | Linear r, Converges start limit, _ => well_typed r && check_span_limit s start limit w
  | _, _, _ => false
  end.

Definition is_stationary := if problem_weighting p is Stationary then true else false.

Definition check_runs (shared : survey p) m s o w := [&& well_shaped p, is_stationary,
  [&& connected shared, sums_passed shared & weighting_passed shared], study_passed s & check_outcome shared m s o w].

Definition check_model (shared : survey p) c w := well_shaped p && match c, w with
  | UniqueStationary, _ => if problem_weighting p is Stationary then connected shared && weighting_passed shared else false
  | Valid, _ => K_passed shared && form_passed shared
  | OfTrace t (Bounded bound), Intervals z radii => check_intervals p t z radii bound && check_starts_inside p t z radii
  | OfTrace t (BoundedOnceSettled bound), Intervals z radii => check_intervals p t z radii bound
  | OfTrace t Unbounded, Growth j s cycle escape nu => connected shared && check_growth p t (N.to_nat j) s cycle escape nu
  | OfTrace t AlmostSurelyUnbounded, Growth j s cycle escape nu =>
      [&& connected shared, sums_passed shared & check_growth p t (N.to_nat j) s cycle escape nu]
  | _, _ => false
  end.

Lemma verdict_checked R shared s v w : accurate R shared -> check_verdict shared s v w ->
  verdict_holds (value R (found_weighting shared)) (update_of R s) v.
Proof.
move=> trusted; case: v => [||||||point|point|error]; case: w => //; cbn [check_verdict verdict_holds].
- exact: definite_checked.
- exact: only_semidefinite_checked.
- exact: not_semidefinite_checked.
- move=> ? ? ? ? /(stable_in_basis R)[stays basis witness].
  by split; last exact: stable_witness_contracts basis _ _ stays witness.
- move=> ? ? ? ? ? /(unstable_checked R)[stays [r [B [M [P [shift [x [basis witness]]]]]]]].
  by split; last exact: unstable_witness_diverges basis _ _ _ _ witness.
- exact: obstruction_checked.
- move=> a /and3P[/(approximation_checked R)[x [[fixed _] near others]] /located_checked/(_ near) ? /(vanishesP R) none].
  by exists x; split=> // y /others; rewrite none mul0mx => /esym/subr0_eq.
- move=> a /and3P[/(approximation_checked R)[x [least near _]] /located_checked/(_ near) ? many].
  by exists x; split=> //; apply: many_checked many least.1.
- move=> a /andP[/(approximation_checked R)[x [least near _]] /(error_checked trusted)/(_ near)[]].
  by exists x.
Qed.

Lemma eigenvalues_checked (R : rcfType) shared s v w : check_verdict shared s v w -> eigenvalues_agree (update_of R s) v.
Proof.
case: v => //; case: w => //; cbn [check_verdict eigenvalues_agree].
  by move=> ? ? ? ? /(stable_in_basis R)[_]; apply: stable_witness_eigenvalues.
move=> ? ? ? ? ? /(unstable_checked R)[_ [r [B [M [P [shift [x [basis witness]]]]]]]].
exact: (unstable_witness_eigenvalue basis witness).
Qed.

(* The survey and the study come by name, so that Coq computes each once for all the theorems of a file. *)
Theorem method_sound solutions shared m means s v w : shared = surveyed p solutions -> s = studied shared m means ->
  check_method shared s v w = true -> holds p (OfMethod m v).
Proof.
move=> -> ->; case/and4P => shaped weighted passed verified; split=> //; split=> R;
  have trusted := survey_accurate R shaped solutions; have [exists_mean update] := study_accurate shaped trusted passed.
  by split=> //; apply: (weighting_accurate trusted weighted); rewrite update; apply: verdict_checked verified.
by apply: (weighting_accurate trusted weighted); rewrite update; apply: eigenvalues_checked verified.
Qed.

Lemma rule_blocks (R : realFieldType) (d : 'cV[R]_(state_count p)) r s : rule_update d r = update_of R s ->
  update_C (rule_update d r) = value R (rule_C r s) /\ update_b (rule_update d r) = value R (rule_b r s).
Proof.
suff resized u : u = update_of R s -> update_C u = value R (Sized (dimension u) (dimension u) (study_C s)) /\
  update_b u = value R (Sized (dimension u) 1 (study_b s)) by apply: resized.
by move->; case: s => ? ? ? ? [?] [?].
Qed.

Theorem entered_sound solutions shared r means s v w : shared = surveyed p solutions -> s = studied shared (Linear r) means ->
  check_entered shared r s v w = true -> holds p (WhereRunsEnter (Linear r) v).
Proof.
move=> -> ->; case/and4P => shaped weighted passed verified; split=> // R; have trusted := survey_accurate R shaped solutions.
have [exists_mean /rule_blocks[is_C is_b]] := study_accurate shaped trusted passed.
split=> //; apply: (weighting_accurate trusted weighted); rewrite /entered_verdict_holds is_C.
case: v verified => //; case: w => //.
  move=> ? ? ? ? ? /(entered_stable_checked is_C is_b)[kept basis witness].
  by do 2!eexists; split; [exact: kept | exact: stable_witness_eigenvalues basis witness].
by move=> ? ? ? ? ? verified count U; apply: entered_unstable_checked is_C is_b verified.
Qed.

Section Outcomes.
Variables (R : archimedean_field) (shared : survey p) (s : study).
Local Notation model := (model_of R p).
Local Notation d := (value R (found_weighting shared)).
Hypotheses (shaped : well_shaped p) (trusted : accurate R shared) (joined : irreducible model).
Hypotheses (balance : stationary model (entries d)) (summed : sums_passed shared).
Let sums := sums_accurate trusted summed.

Lemma papers_outcome_checked (emphatic : bool) o w : shrinks R p (eligibility_gain p) -> (emphatic -> valid model) ->
  weighted_update (weighting_of d emphatic) = update_of R s -> check_papers_outcome shared s o w -> papers_outcome_holds d emphatic o.
Proof.
move=> shrinking assumed update; have estimates := papers_estimate shaped joined balance sums shrinking assumed.
case: o => [start limit | _ | limit]; [| exact: estimates |].
  case: w => // -[] // ? ? ? ? a /andP[]; apply: (span_limit_checked update).
  exact: (papers_tend shaped joined balance sums shrinking assumed).
move/(verdict_checked trusted); rewrite -update => -[x [rests inside /(only_fixed_point rests)[invertible solves]]].
by split; [exact: estimates | exact: invertible | rewrite solves].
Qed.

Lemma outcome_checked m o w : problem_weighting p = Stationary -> has_a_mean R p m -> mean_update d m = update_of R s ->
  check_outcome shared m s o w -> outcome_holds d m o.
Proof.
move=> sampled; case: m => [shrinking | [shrinking _] update | r exists_mean update]; first exact: (@papers_outcome_checked false).
  by case/and3P => /(valid_checked shaped trusted)/[apply] m_valid; apply: (@papers_outcome_checked true).
case: o => // start limit; cbn [check_outcome].
case: w; try case; try by move=> *; exfalso; match goal with passed : is_true (_ && _) |- _ => case/andP: passed end.
  move=> ? ? ? ? a /and3P[typed]; apply: (span_limit_checked update) => from x.
  exact: (rule_tends shaped joined balance sums exists_mean sampled typed).
have [is_C is_b] := rule_blocks update; move=> ? ? ? ? ? a /andP[/(entered_stable_checked is_C is_b)[kept basis witness]].
have := entered_rule_tends shaped joined balance sums exists_mean kept; have := kept.1; cbn [outcome_holds].
move: is_C is_b (tends _ _ _); rewrite /rule_update; cbn [update_C update_b dimension] => -> -> goes stays sound.
apply: (limit_checked basis witness) => [theta | theta x].
  by rewrite -[with_theta _ _]addr0; apply/stays/Convergence.in_span_zero.
by apply: sound; do 4!eexists; split; [exact: basis | exact: witness].
Qed.
End Outcomes.

Theorem runs_sound solutions shared m means s o w : shared = surveyed p solutions -> s = studied shared m means ->
  check_runs shared m s o w = true -> holds p (OfRuns m o).
Proof.
move=> -> ->; case/and5P => shaped stationary /and3P[joined summed weighted] passed verified.
have sampled : problem_weighting p = Stationary by move: stationary; rewrite /is_stationary; case: (problem_weighting p).
do 2!split=> //; move=> R; have trusted := survey_accurate R shaped solutions.
have [exists_mean update] := study_accurate shaped trusted passed; split=> //; apply: (weighting_accurate trusted weighted).
have [d [balance _ is_d]] := weighting_accurate trusted weighted (property := eq^~ _) erefl.
rewrite /is_weighting sampled is_d in balance.
exact: (outcome_checked shaped trusted (connected_accurate trusted joined) balance summed sampled exists_mean update verified).
Qed.

Theorem model_sound solutions shared c w : shared = surveyed p solutions -> check_model shared c w = true -> holds p c.
Proof.
move=> -> {shared}; case/andP => shaped; have trusted R := survey_accurate R shaped solutions.
move: (surveyed p solutions) trusted => shared trusted verified; split=> //.
case: c verified => [||//|//|//|t [bound|bound||]].
- case: (problem_weighting p) => // /andP[joined weighted]; split=> // R.
  by split; [apply: (connected_accurate (trusted R)) | apply: (weighting_accurate (trusted R))].
- by case/andP => shrinking formed R; apply: (valid_checked shaped (trusted R)).
- by case: w => // ? ? /andP[invariant inside] R; apply: bounded_checked invariant inside.
- by case: w => // ? ? invariant R; apply: settled_checked invariant.
- case: w => // ? ? ? ? ? /andP[joined grows] R.
  exact: growth_checked shaped (connected_accurate (trusted R) joined) grows.
- case: w => // ? ? ? ? ? /and3P[joined summed grows] R.
  apply: (surely_unbounded (behaviour_is_stochastic shaped (sums_accurate (trusted R) summed))).
  exact: growth_checked shaped (connected_accurate (trusted R) joined) grows.
Qed.
End Checker.

(* Coq accepts unfinished proofs, so ask what these rest on. It must list only PrimInt63 and Uint63, which are the
   machine integers of Coq's own library. *)
Definition all_theorems := (method_sound, entered_sound, runs_sound, model_sound).
Print Assumptions all_theorems.

Global Opaque surveyed studied.

(* All that a proof about one model has in scope, besides the names of this file. *)
Module Vocabulary.
Export BinNat seq String.StringSyntax Bignums.BigN.BigN Bignums.BigZ.BigZ Bignums.BigQ.BigQ.
Export Problems Rules Verdicts Blocks CheckRules CheckModel CheckDynamics CheckFixedPoints CheckEntered.

Delimit Scope N_scope with position.
Delimit Scope string_scope with label.
Open Scope bigQ_scope.

(* The kernel runs the check when it reaches Qed. *)
Ltac by_model solutions shared witness := lazymatch goal with |- holds ?p ?c =>
  refine (@model_sound p solutions shared c witness _ _);
  [exact_no_check (@Logic.eq_refl _ shared) | vm_cast_no_check (@Logic.eq_refl bool true)] end.

Ltac by_method solutions shared means study witness := lazymatch goal with
  | |- holds ?p (OfMethod ?m ?v) => refine (@method_sound p solutions shared m means study v witness _ _ _)
  | |- holds ?p (OfRuns ?m ?o) => refine (@runs_sound p solutions shared m means study o witness _ _ _)
  | |- holds ?p (WhereRunsEnter ?m ?v) =>
      lazymatch eval hnf in m with Linear ?r => refine (@entered_sound p solutions shared r means study v witness _ _ _) end
  end;
  [exact_no_check (@Logic.eq_refl _ shared) | exact_no_check (@Logic.eq_refl _ study)
  | vm_cast_no_check (@Logic.eq_refl bool true)].
End Vocabulary.
