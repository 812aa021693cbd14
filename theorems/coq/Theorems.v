(* Every claim of Statements.v, with the file that proves it. *)

From TDVerify Require Import Statements.
From TDVerify Require Chains Definiteness Congruence Stability Limits Traces.

Theorem termination_suffices : Claim.termination_suffices.
Proof. red; intros; eapply Chains.termination_suffices; eassumption. Qed.

Theorem traces_have_a_mean : Claim.traces_have_a_mean.
Proof. red; intros; eapply Definiteness.traces_have_a_mean; eassumption. Qed.

Theorem stationary_exists : Claim.stationary_exists.
Proof. red; intros; eapply Chains.stationary_exists; eauto using probability_positive, behaviour_sums_to_one. Qed.

Theorem stationary_unique : Claim.stationary_unique.
Proof. red; intros; eapply Chains.stationary_unique; eauto using probability_positive. Qed.

Theorem stationary_positive : Claim.stationary_positive.
Proof. red; intros; eapply Chains.stationary_positive; eauto using probability_positive. Qed.

Theorem updates_stay_in_span : Claim.updates_stay_in_span.
Proof. red; intros; eapply Definiteness.updates_stay_in_span; eassumption. Qed.

Theorem etd_semidefinite : Claim.etd_semidefinite.
Proof. red; intros; eapply Definiteness.etd_semidefinite; eassumption. Qed.

Theorem etd_definite_iff_full_rank : Claim.etd_definite_iff_full_rank.
Proof. red; intros; eapply Definiteness.etd_definite_iff_full_rank; eassumption. Qed.

Theorem etd_interest_suffices : Claim.etd_interest_suffices.
Proof. red; intros; eapply Definiteness.etd_interest_suffices; eassumption. Qed.

Theorem etd_stable : Claim.etd_stable.
Proof. red; intros; eapply Stability.etd_stable; eassumption. Qed.

Theorem etd_contracts : Claim.etd_contracts.
Proof. red; intros; eapply Stability.etd_contracts; eassumption. Qed.

Theorem on_policy_semidefinite : Claim.on_policy_semidefinite.
Proof. red; intros; eapply Definiteness.on_policy_semidefinite; eassumption. Qed.

Theorem on_policy_definite : Claim.on_policy_definite.
Proof. red; intros; eapply Definiteness.on_policy_definite; eassumption. Qed.

Theorem amplifying_cycle : Claim.amplifying_cycle.
Proof. red; intros; eapply Traces.amplifying_cycle; eassumption. Qed.

Theorem escaping_cycle_unbounded : Claim.escaping_cycle_unbounded.
Proof. red; intros; eapply Traces.escaping_cycle_unbounded with (cycle := cycle); eassumption. Qed.

Theorem drifting_cycle_unbounded : Claim.drifting_cycle_unbounded.
Proof. red; intros; eapply Traces.drifting_cycle_unbounded; eassumption. Qed.

Theorem intervals_bound_trace : Claim.intervals_bound_trace.
Proof. red; intros; eapply Traces.intervals_bound_trace; eassumption. Qed.

Theorem intervals_bound_excess : Claim.intervals_bound_excess.
Proof. red; intros; eapply Traces.intervals_bound_excess; eassumption. Qed.

Theorem congruence_proves_definite : Claim.congruence_proves_definite.
Proof. red; intros; eapply Congruence.congruence_proves_definite; eassumption. Qed.

Theorem stable_witness_eigenvalues : Claim.stable_witness_eigenvalues.
Proof. red; intros; eapply Stability.stable_witness_eigenvalues; eassumption. Qed.

Theorem stable_witness_contracts : Claim.stable_witness_contracts.
Proof. red; intros; eapply Stability.stable_witness_contracts; eassumption. Qed.

Theorem unstable_witness_eigenvalue : Claim.unstable_witness_eigenvalue.
Proof. red; intros; eapply Stability.unstable_witness_eigenvalue; eassumption. Qed.

Theorem unstable_witness_diverges : Claim.unstable_witness_diverges.
Proof. red; intros; eapply Stability.unstable_witness_diverges; eassumption. Qed.

Theorem contraction_converges : Claim.contraction_converges.
Proof. red; intros; eapply Limits.contraction_converges; eassumption. Qed.

Theorem divergence_passes_every_bound : Claim.divergence_passes_every_bound.
Proof. red; intros; eapply Limits.divergence_passes_every_bound; eassumption. Qed.

(* Coq accepts unfinished proofs, so ask what these rest on. It must answer "Closed under the global context". *)
Definition all_theorems := (
  termination_suffices, traces_have_a_mean, stationary_exists, stationary_unique, stationary_positive,
  updates_stay_in_span, etd_semidefinite,
  etd_definite_iff_full_rank, etd_interest_suffices, etd_stable, etd_contracts,
  on_policy_semidefinite, on_policy_definite, amplifying_cycle, escaping_cycle_unbounded, drifting_cycle_unbounded,
  intervals_bound_trace, intervals_bound_excess, congruence_proves_definite, stable_witness_eigenvalues,
  stable_witness_contracts, unstable_witness_eigenvalue, unstable_witness_diverges, contraction_converges,
  divergence_passes_every_bound).
Print Assumptions all_theorems.
