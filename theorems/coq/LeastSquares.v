(* LSTD and ELSTD. Their estimates of C and b are running averages of linear processes, and theta is continuous in them. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra.
From TDVerify Require Import Compatibility Arithmetic Statements RunStatements Series Norms Paths Processes.
From TDVerify Require Import Behaviour Emphatic.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

(* If the estimates of C and b converge, so does theta, by continuity and Markov's inequality. *)
Lemma least_squares_from_estimates (R : realFieldType) n k (m : model R n k) (p : proper_run R n (size (edges m)))
  a Ct bt C b :
  vanishes_with p a (fun h => l1 (Ct h - C)) -> vanishes_with p a (fun h => l1 (bt h - b)) ->
  least_squares_converge p a Ct bt C b.
Proof.
move=> C_near b_near; have [in_mean surely] := vanishes_add C_near b_near.
have error_ge0 h : 0 <= l1 (Ct h - C) + l1 (bt h - b) by rewrite addr_ge0 ?l1_ge0.
split=> // /(solution_continuous b) continuous.
  have unlikely eps (bad : pred _) : 0 < eps ->
      (forall h, Ct h \in unitmx -> l1 (- invmx (Ct h) *m bt h - - invmx C *m b) <= eps -> ~~ bad h) ->
      tends_to_zero (fun t => probability_at p t bad).
    case/continuous => delta delta_gt0 near fine; apply: (unlikely_in_mean error_ge0 in_mean delta_gt0) => h.
    by apply: contraTT; rewrite -ltNge => /ltW/near[]; apply: fine.
  by split=> [|eps /unlikely]; [apply: (unlikely _ _ ltr01) => h -> | apply=> h _; rewrite -leNgt].
move/surely => small; split=> [|eps /continuous[delta /small holds near]].
  by have [delta /small holds near] := continuous _ ltr01; apply: (finally_implies holds) => h _ /near[].
by apply: (finally_implies holds) => h _ /near[].
Qed.

Section LeastSquares.
Variables (R : archimedean_field) (n k : nat) (m : model R n k) (d : 'I_n -> R) (a : nat -> R) (s0 : 'I_n).
Hypothesis ok : diminishing a.
Local Notation p := (Run (behaviour m) s0).

Section AnyTrace.
Variables (sampled : sampled_under m d) (z : history (size (edges m)) -> 'cV[R]_k) (w : 'I_n -> R).
Hypothesis weighted : weighted_by s0 false sampled z w.

(* The running average of the trace times any row tends to its mean. *)
Theorem sample_averages_converge l (psi : edge R n -> 'rV_l) G0 :
  vanishes_with p a (fun h => l1 (running_averages a (sample z psi) G0 h - mean_traces m w *m mean_by_state m psi)).
Proof.
have := linear_averages (behaviour_communicating s0 sampled) (behaviour_equilibrium s0 sampled)
  ok G0 (sample_mean psi weighted).
by apply: (@vanishes_weaken _ _ _ (behaviour_run s0 sampled)); left.
Qed.

(* So least squares converges with any such trace, and any way of counting the reward. *)
Theorem traced_least_squares psi earned C0 b0 : mean_by_state m psi = (K m - 1%:M) *m features m ->
  least_squares_converge p a (running_averages a (sample z psi) C0) (running_averages a (sample z earned) b0)
    (C m w) (mean_traces m w *m mean_by_state m earned).
Proof.
move=> difference; apply: (@least_squares_from_estimates _ _ _ m (behaviour_run s0 sampled)).
  by rewrite /C -mulmxA -difference; apply: sample_averages_converge.
exact: sample_averages_converge.
Qed.
End AnyTrace.

Theorem lstd_converges z0 C0 b0 : sampled_under m d -> least_squares_converge p a
  (running_averages a (sample (td_trace z0) (td_difference m)) C0)
  (running_averages a (sample (td_trace z0) (@weighted_reward R n)) b0) (C m d) (b m d).
Proof.
move=> sampled; rewrite /b -reward_mean; apply: (@traced_least_squares sampled); first exact: td_weighted.
by apply: td_difference_mean; case: sampled.
Qed.

Theorem elstd_converges F0 e0 C0 b0 : valid m -> irreducible m -> stationary m d ->
  let w := emphasis m d in least_squares_converge p a
    (running_averages a (sample (etd_trace F0 e0) (etd_difference m)) C0)
    (running_averages a (sample (etd_trace F0 e0) (@weighted_reward R n)) b0) (C m w) (b m w).
Proof.
move=> m_valid connected balance w; rewrite /b -reward_mean.
exact: traced_least_squares (valid_etd_weighted s0 m_valid connected balance F0 e0) _ _ _ _ (etd_difference_mean m_valid.1).
Qed.
End LeastSquares.
