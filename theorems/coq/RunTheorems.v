(* Every claim of RunStatements.v and RuleRuns.v, with the file that proves it. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra.
From TDVerify Require Import Compatibility Arithmetic Statements RunStatements RuleRuns Series Norms Paths.
From TDVerify Require Chains Definiteness Steps Behaviour Convergence Emphatic LeastSquares Lipschitz Unbounded.
From TDVerify Require Lyapunov RuleSpan.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Theorem probabilities_sum_to_one : RunClaim.probabilities_sum_to_one.
Proof. by move=> R n q p t markov; apply: (expect_const (ProperRun markov)). Qed.

Theorem almost_sure_limit_unique : RunClaim.almost_sure_limit_unique.
Proof.
move=> R n q p k l F X Y markov to_X to_Y; apply/subr0_eq/l1_le0; rewrite leNgt; apply/negP => apart.
have third : 0 < l1 (X - Y) / 3%:R by lra.
apply: (finally_somewhere (@finally_and _ _ _ (ProperRun markov) _ _ (to_X _ third) (to_Y _ third))) => h _.
rewrite negb_and -implybE -ltNge; apply/implyP; have := l1_sub (F h - Y) (F h - X).
by rewrite opprB addrC addrA subrK; lra.
Qed.

Theorem bounded_is_not_unbounded : RunClaim.bounded_is_not_unbounded.
Proof.
move=> R n q p f markov [bound below] /(_ bound _ (half_positive ltr01))[M _].
rewrite (@probability_certain _ _ _ (ProperRun markov)) => [|h _ valid]; first by apply/negP; rewrite -ltNge; lra.
apply/sinceP => -[later [past [split _]]]; rewrite split in valid.
by rewrite ltNge below // (possible_past valid).
Qed.

Theorem valid_model_is_sampled : RunClaim.valid_model_is_sampled.
Proof.
move=> R n k m m_valid connected; have formed := m_valid.1.
have [d balance] := Chains.stationary_exists (probability_positive formed) (behaviour_sums_to_one formed).
by exists d; apply: Behaviour.valid_sampled.
Qed.

Theorem assumption_2_2_suffices : RunClaim.assumption_2_2_suffices.
Proof. exact: Steps.assumption_2_2_suffices. Qed.

Theorem slowly_varying_suffices : RunClaim.slowly_varying_suffices.
Proof. exact: Steps.slowly_varying_suffices. Qed.

Theorem harmonic_suffices : RunClaim.harmonic_suffices.
Proof. exact: Steps.harmonic_suffices. Qed.

Theorem lipschitz_averages_converge : RunClaim.lipschitz_averages_converge.
Proof.
move=> R n k m d f sampled close; split=> [|limit limits a s0 z0 G0 ok short];
  first exact: Lipschitz.truncated_means_cauchy.
exact: (Lipschitz.lipschitz_average_converges sampled close s0 z0 G0 ok short limits).
Qed.

Theorem trace_averages_converge : RunClaim.trace_averages_converge.
Proof.
move=> R n k m d l psi a s0 z0 G0 sampled ok.
by apply: (@LeastSquares.sample_averages_converge _ _ _ m d a s0 ok sampled); apply: Emphatic.td_weighted.
Qed.

Theorem lstd_converges : RunClaim.lstd_converges.
Proof. by move=> R n k m d a s0 z0 C0 b0 sampled ok; apply: LeastSquares.lstd_converges. Qed.

Theorem proposition_3_1 : RunClaim.proposition_3_1.
Proof. by move=> R n k m a c s cycle radius s0 z0 p Z markov; apply: (Unbounded.proposition_3_1 (markov := markov)). Qed.

Theorem unbounded_almost_surely : RunClaim.unbounded_almost_surely.
Proof. by move=> R n k m a c s s0 z0 markov; apply: (Unbounded.unbounded_almost_surely s0 z0 markov). Qed.

Theorem elstd_converges : RunClaim.elstd_converges.
Proof. by move=> R n k m d a s0 F0 e0 C0 b0 m_valid connected balance ok; apply: LeastSquares.elstd_converges. Qed.

Theorem etd_converges : RunClaim.etd_converges.
Proof.
move=> R n k m d a s0 F0 e0 theta0 m_valid connected balance ok fast; have [d_ge0 _ _] := balance.
move/(Definiteness.etd_definite_iff_full_rank m_valid d_ge0) => full.
by apply: Emphatic.etd_converges_in_span => // h _; apply: Convergence.in_span_full.
Qed.

Theorem etd_converges_on_span : RunClaim.etd_converges_on_span.
Proof.
move=> R n k m d a s0 theta0 m_valid connected balance ok fast; apply: Emphatic.etd_converges_in_span => // h.
exact: (Emphatic.etd_in_span (sampled := Behaviour.valid_sampled m_valid connected balance)).
Qed.

Theorem stable_has_witness : RunClaim.stable_has_witness.
Proof. exact: Lyapunov.stable_has_witness. Qed.

Theorem stable_rule_converges : RunClaim.stable_rule_converges.
Proof.
move=> R n q p d bounded_traces w k W H g C b a start limit markov.
exact: (@Convergence.stable_rule_converges _ _ _ (ProperRun markov)).
Qed.

Theorem td_converges : RunClaim.td_converges.
Proof. by move=> R n k m d a s0 z0 theta0 p z sampled stable start ok; apply: Emphatic.td_converges. Qed.

Theorem rule_converges : RuleClaim.rule_converges.
Proof. exact: RuleSpan.rule_converges. Qed.

(* Coq accepts unfinished proofs, so ask what these rest on. It must answer "Closed under the global context". *)
Definition all_theorems := (
  probabilities_sum_to_one, almost_sure_limit_unique, bounded_is_not_unbounded, valid_model_is_sampled,
  assumption_2_2_suffices, slowly_varying_suffices, harmonic_suffices, lipschitz_averages_converge,
  trace_averages_converge, lstd_converges, proposition_3_1, unbounded_almost_surely, elstd_converges, etd_converges,
  etd_converges_on_span, stable_has_witness, stable_rule_converges, td_converges).
Print Assumptions all_theorems.

(* A rule is written in machine integers, so this must list only PrimInt63 and Uint63. *)
Print Assumptions rule_converges.
