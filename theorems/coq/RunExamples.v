(* Each theorem on sampled runs applied to a small model, which shows that its hypotheses can be met. *)

From Coq Require Import NArith.
From Bignums Require Import BigQ.
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra ssrint rat zify.
From TDVerify Require Import Compatibility Arithmetic Statements RunStatements Problems Rules RuleRuns Numbers.
From TDVerify Require Import Examples Series Steps Paths Processes Convergence Behaviour RuleMeans RunTheorems.
From TDVerify Require Theorems Forms Definiteness Poisson.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Lemma rational_below_whole (x : rat) : exists n : nat, x < n%:R.
Proof.
exists (absz (numq x)).+1; rewrite -{1}[x]divq_num_den ltr_pdivrMr ?ltr0z ?denq_gt0 // pmulrn -intrM ltr_int.
by have := denq_gt0 x; move: (numq x) (denq x) => top bottom; nia.
Qed.

Definition rationals := Archimedean rational_below_whole.

Section Examples.
Variable R : archimedean_field.

(** * The steps 1 / (t + 1) *)

Let a := harmonic (1 : R) 1.
Let ok : diminishing a := (harmonic_suffices ltr01 ltr01).1.
Let fast : order_1_over_t a := (harmonic_suffices ltr01 ltr01).2.

Lemma steps_in_range t : 0 < a t <= 1.
Proof. by move: (harmonic_equation (1 : R) ltr01 t) (ler0n R t); rewrite -/a => *; apply/andP; split; nra. Qed.

Example steps_meet_assumption_2_2 : assumption_2_2 a.
Proof.
split; [exact: steps_in_range | | by case: ok | by case: ok]; apply: eventually_always => t.
exact: harmonic_falls ltr01 ltr01 _ _ (leqnSn t).
Qed.

(** * "Theta to 2 theta". The follow-on trace is multiplied by 3/2 with probability 1/2, so it has no bounded variance. *)

Let in_range0 : 0 <= (0 : R) <= 1. Proof. by rewrite lexx ler01. Qed.
Let in_range1 : 0 <= (1 : R) <= 1. Proof. by rewrite lexx ler01. Qed.
Let off_policy := two_states_valid (ltr0Sn R 1) (lexx _) in_range0.
Let connected up lambda := @two_states_irreducible R up lambda.
Let balanced up lambda := @uniform_stationary R up lambda.
Let sampled := valid_sampled off_policy (connected _ _) (balanced _ _).

Example some_weighting := valid_model_is_sampled off_policy (connected _ _).
Example averages_example s0 psi z0 (G0 : 'M_1) := trace_averages_converge psi s0 z0 G0 sampled ok.
Example lstd_example s0 z0 C0 b0 := lstd_converges s0 z0 C0 b0 sampled ok.
Example elstd_example s0 F0 e0 C0 b0 := elstd_converges s0 F0 e0 C0 b0 off_policy (connected _ _) (balanced _ _) ok.

Example etd_example s0 F0 e0 theta0 := etd_converges s0 F0 e0 theta0 off_policy (connected _ _) (balanced _ _) ok fast
  (two_states_etd_definite (ltr0Sn R 1) (lexx _) in_range0).

(* So ELSTD's theta converges too. *)
Example elstd_invertible : C (two_states 2%:R 0) (emphasis (two_states 2%:R 0) (uniform R)) \in unitmx.
Proof.
apply: Forms.injective_invertible => x null; apply/eqP;
  apply: contraT => /(two_states_etd_definite (ltr0Sn R 1) (lexx _) in_range0).
by rewrite /form -mulmxA null mulmx0 mxE ltxx.
Qed.

(* The average size of the trace, which is not linear in it, tends to 3/2. *)
Example lipschitz_example s0 z0 G0 : let m := two_states (2%:R : R) 0 in vanishes_with (Run (behaviour m) s0) a
  (fun h => `|running_average a (observed (fun _ z => `|z 0 0|) (td_trace z0)) G0 h - 3%:R / 2%:R|).
Proof.
move=> m; have close : lipschitz m (fun _ z => `|z 0 0|).
  by exists 1 => e _ z z'; rewrite mul1r /l1 2!big_ord1 !mxE ler_dist_dist.
have [_] := lipschitz_averages_converge sampled close; apply=> // [eps /ltW eps_ge0 | t];
  last by case/andP: (steps_in_range t).
have constant T s z : mean_after m (fun _ z => `|z 0 0|) T.+1 s z = 3%:R / 2%:R.
  elim: T s z => [|T IH] s z; last first.
    move: T.+1 IH => U IH; rewrite [LHS]/=; under eq_bigr do rewrite IH.
    by rewrite -mulr_suml (behaviour_sums_to_one off_policy.1) mul1r.
  rewrite [LHS]/=; under eq_bigr do rewrite -mulr_suml (behaviour_sums_to_one off_policy.1)
    /eligibility_factor !mxE 2!mul0r add0r normr_nat.
  by elim/both_states: s; rewrite !big_cons big_nil /= /bump /= ?addn0; lra.
exists 1%N => -[|T] // _; rewrite /truncated_mean sum_of_two 2!constant /uniform ler_norml.
by apply/andP; split; lra.
Qed.

Example unbounded_example s0 z0 := unbounded_almost_surely s0 z0
  (behaviour_stochastic (two_states_well_formed (ltr0Sn R 1) (lexx _) in_range1)) (connected _ _)
    (@amplified_trace_unbounded R).

(** * On policy, TD is stable *)

Example td_example s0 theta0 : let m := two_states (1 : R) 1 in let z := td_trace 0 in
  reaches_fixed_point (Run (behaviour m) s0) (uniform R)
    (iterates a (sample z (td_difference m)) (sample z (@weighted_reward R 2)) theta0).
Proof.
have on_policy : valid (two_states (1 : R) 1) by apply: two_states_valid; rewrite ?ltr01 ?ler1n.
apply: td_converges (valid_sampled on_policy (connected _ _) (balanced _ _)) _ (in_span_zero _) ok (or_introl fast).
apply: definite_is_stable (on_policy_td_definite in_range1); apply: Theorems.updates_stay_in_span.
by case: (balanced 1 1).
Qed.

(** * A chain of period 2, whose two features are equal *)

Definition swap s t : edge R 2 := Edge s t 1 1 1 2%:R^-1.
Definition alternating : model R 2 2 := Model [:: swap low high; swap high low] (const_mx 1) (fun=> 2%:R^-1) (fun=> 1).

Lemma alternating_valid : valid alternating.
Proof.
have half : 0 <= (2%:R^-1 : R) <= 1 by apply/andP; split; lra.
apply: Theorems.termination_suffices.
  by split=> //; do [by apply/allP; rewrite /= ?half ?ltr01 ?ler01 | by move=> s; apply: ler01
    | by apply: both_states; rewrite !big_cons big_nil /=; lra].
apply: both_states; [exists [:: swap low high], high | exists [:: swap high low], low];
  by rewrite /= !inE !eqxx ?orbT ltr01 orbF; split=> //; lra.
Qed.

Lemma alternating_irreducible : irreducible alternating.
Proof.
apply: both_states; apply: both_states;
  [exists [::] | exists [:: swap low high] | exists [:: swap high low] | exists [::]] => //;
  by rewrite /= !inE !eqxx ?orbT.
Qed.

Example periodic_example s0 theta0 : let m := alternating in let z :=
  etd_trace (interest m s0) (interest m s0 *: phi m s0) in
  exists d, reaches_fixed_point (Run (behaviour m) s0) (emphasis m d)
    (iterates a (sample z (etd_difference m)) (sample z (@weighted_reward R 2)) theta0).
Proof.
have [d [_ _ balance _]] := valid_model_is_sampled alternating_valid alternating_irreducible; exists d.
exact: etd_converges_on_span alternating_valid alternating_irreducible balance ok fast.
Qed.

(* With bounded traces, here none, any diminishing steps will do: x := x + step (2 - x) tends to 2. *)
Example stable_rule_example steps s0 (start : 'cV_1) : diminishing steps ->
  vanishes_almost_surely (Run (behaviour alternating) s0)
    (fun h => l1 (iterates steps (fun=> (-1)%:M) (fun=> 2%:R%:M) start h - 2%:R%:M)).
Proof.
have [d [markov irreducible balance _]] := valid_model_is_sampled alternating_valid alternating_irreducible.
have {}balance := numbered_equilibrium (edges_numbered _) balance; pose p :=
  @ProperRun _ _ _ (Run (behaviour alternating) s0) markov.
have constant (A : 'M[R]_1) : linear_with_mean p d true (fun=> A) A.
  move=> i j; eexists; first exact: (@linear_on_edge _ _ _ p d true (fun=> A i j) _ _ _ (frefl _)).
  rewrite -(Poisson.stationary_mean p); under eq_bigr do rewrite departing_const.
  by rewrite -mulr_suml balance.1 mul1r.
have anywhere (x : 'cV[R]_1) : in_span (1%:M : 'M_1) x by apply/in_span_full/mxrank1.
move=> slow; apply: (@stable_rule_converges _ _ _ p d true _ _ 1%:M _ _ _ _ _ _ _ markov _ balance (constant _)
  (constant _)) => //.
- exact: numbered_communicating (edges_numbered _) irreducible.
- apply: (definite_is_stable (b := 0)) => // x /Forms.squared_norm_gt0.
  by rewrite raddfN /= Forms.form_opp Forms.form_identity oppr_lt0.
- by rewrite mul_scalar_mx scaleN1r addNr.
by right.
Qed.

(** * One state and a coin. The follow-on trace is never negative, so it keeps away from nu = -2. *)

Definition toss ratio : edge R 1 := Edge ord0 ord0 2%:R^-1 ratio 0 (3%:R / 4%:R).
Definition coin : model R 1 1 := Model [:: toss 2%:R; toss 0] (const_mx 1) (fun=> 1) (fun=> 1).

Example proposition_3_1_example : almost_surely_unbounded (Run (behaviour coin) ord0) (follow_on_trace 1).
Proof.
have markov : stochastic (behaviour coin).
  apply: (numbered_stochastic (edges_numbered _)) => [|s]; first by apply/allP; rewrite /= invr_gt0 ltr0n.
  by rewrite ord1 !big_cons big_nil /=; lra.
have gains : gain (@follow_on_factor R 1) [:: toss 2%:R] = 3%:R / 2%:R by rewrite /gain big_seq1 /follow_on_factor /=; lra.
apply: (@proposition_3_1 _ _ _ coin _ _ ord0 [:: toss 2%:R] 1) => //; first by rewrite /= mem_head.
  by rewrite gains ltr_normr; apply/orP; left; lra.
apply: (@always_often _ _ _ (@ProperRun _ _ _ (Run (behaviour coin) ord0) markov)) => h; rewrite [current _ _]ord1 eqxx.
have : 0 <= follow_on_trace (m := coin) 1 h.
  elim: h => [|i h IH]; [exact: ler01 | apply: addr_ge0 ler01; apply: mulr_ge0 IH].
  have := numbered_is_edge (edges_numbered coin) i; move: (edge_at i); apply/allP.
  by rewrite /= /follow_on_factor /= mulr0 lexx !mulr_ge0 ?invr_ge0 ?ler0n.
rewrite /nu gains (_ : _ - 1 = 2%:R^-1) ?invrK /follow_on_trace; last by lra.
by rewrite ler_normr /= => ?; apply/orP; left; lra.
Qed.

(** * A rule as data: x := x + step (reward - x), in one state *)

Definition one_state := Problem [:: State [:: BigQ.one] BigQ.zero BigQ.one]
  [:: Step N0 N0 BigQ.one BigQ.one BigQ.one BigQ.zero BigQ.one] Stationary StateValues.
Definition tracking := Rule String.EmptyString [:: Scalar] [::]
  [:: Add 0 (Term Reward Now Ones); AddWeight 0 (Term (Const (BigQ.opp BigQ.one)) Now Ones) 0].

Example rule_example start : exists limit,
  vanishes_almost_surely (Run (step_chain R one_state) ord0)
    (fun h => l1 (@rule_iterates R one_state tracking a start h - limit)).
Proof.
pose u := @rule_update one_state R (const_mx 1) tracking.
have anywhere x : in_span (update_span u) x.
  exists x; rewrite (_ : _^T = 1%:M) ?mul1mx //.
  by apply/matrixP => i j; rewrite [i]ord1 [j]ord1 !mxE /= number1.
have stable : stable_on (update_span u) (update_C u).
  apply: (definite_is_stable (b := 0)) => // x /Forms.squared_norm_gt0; suff -> : update_C u = - 1%:M.
    by rewrite Forms.form_opp Forms.form_identity oppr_lt0.
  rewrite /= !big_cons big_nil /= add0r addr0; apply/matrixP => i j; rewrite [i]ord1 [j]ord1.
  rewrite !(mxE, big_ord1) /entries !mxE /= number_opp !number1 ?mulr1n.
  by lra.
have [limit fixed near] := stable_fixed_point (b := update_b u) start (fun=> anywhere _) stable.
exists limit; apply: (@rule_converges R one_state tracking (const_mx 1)) => //; last by left.
- by split=> [e | s]; rewrite ?big_mkcond ?big_ord1 /= ?[e]ord1 ?[s]ord1 ?[numbered _ _]ord1 /= number1 ?ltr01.
- by move=> s t; exists [::]; rewrite [s]ord1 [t]ord1.
split=> [s | | t]; rewrite /entries ?big_ord1 ?mxE ?ler01 //.
by rewrite big_cons big_nil /= [t]ord1 [numbered _ _]ord1 /= mxE number1 mulr1 addr0.
Qed.
End Examples.

Example etd_has_a_witness (R : rcfType) : let m := two_states (2%:R : R) 0 in let w := emphasis m (uniform R) in
  stable_on (features_on m w) (C m w).
Proof.
have m_valid : valid (two_states (2%:R : R) 0) by apply: two_states_valid; rewrite ?ltr0n ?lexx ?ler01.
have [d_ge0 _ _] := uniform_stationary (2%:R : R) 0; have w_ge0 := Definiteness.emphasis_ge0 m_valid d_ge0.
move=> m w; apply: (stable_has_witness (b := b m w)); [exact: Theorems.updates_stay_in_span | exact: Theorems.etd_stable].
Qed.
