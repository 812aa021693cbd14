(* θ → 2θ: the verdicts of tdverify, as theorems. Check them with: tdverify recheck FILE.v
   Read the model, any rules, and the theorems at the end. The library's Problems.v, Rules.v and Verdicts.v
   define their words. *)
From TDVerify Require Import Checker.
Import Vocabulary.

(* State [:: features] lambda interest
   Step from to probability ratio reward discount action_probability
   States are numbered from 0: 0 is low; 1 is high. *)
Definition model := Problem [::
  State [:: 1] 0 1;
  State [:: 2] 0 1 ] [::
  Step 0 0 (1/2) 0 0 (9/10) (1/2);
  Step 0 1 (1/2) 2 0 (9/10) (1/2);
  Step 1 0 (1/2) 0 0 (9/10) (1/2);
  Step 1 1 (1/2) 2 0 (9/10) (1/2) ] Stationary StateValues.

(* Rule label [:: weights] [:: traces] [:: increments] *)
Definition rule1_tdc := Linear (Rule "tdc"%label [:: Vector; Vector] [::
  Trace (Times NextDiscount NextLambda) Ratio [::
    Term Ratio Now Features ] ] [::
  Add 0 (Term Reward (New 0) Ones);
  AddTerm 0 (Term (Const (-1)) (New 0) Ones) Features 0;
  AddTerm 0 (Term NextDiscount (New 0) Ones) NextFeatures 0;
  AddVector 0 NextFeatures (Term (Plus (Times (Const (-1)) NextDiscount) (Times NextDiscount NextLambda)) (New 0) Ones) 1;
  Add 1 (Term Reward (New 0) Ones);
  AddTerm 1 (Term (Const (-1)) (New 0) Ones) Features 0;
  AddTerm 1 (Term (Const (-1)) Now Features) Features 1;
  AddTerm 1 (Term NextDiscount (New 0) Ones) NextFeatures 0 ]).

(* Rule label [:: weights] [:: traces] [:: increments] *)
Definition rule2_etd_beta := Linear (Rule "etd-beta"%label [:: Vector] [::
  Trace (Plus (Times (Const (-1/2)) (Times (Equal NextDiscount (Const 0)) Ratio)) (Times (Const (1/2)) Ratio)) (Const 1) [::
    Term Interest Now Ones ];
  Trace (Times NextDiscount NextLambda) Ratio [::
    Term (Plus (Times (Const (-1)) (Times Lambda Ratio)) Ratio) (New 0) Features;
    Term (Times Interest (Times Lambda Ratio)) Now Features ] ] [::
  Add 0 (Term Reward (New 1) Ones);
  AddTerm 0 (Term (Const (-1)) (New 1) Ones) Features 0;
  AddTerm 0 (Term NextDiscount (New 1) Ones) NextFeatures 0 ]).

(* From here to the theorems come witnesses. Coq checks them, so they need no reading. *)
Definition solutions := Solutions (Integers 2 [::
  [:: 1];
  [:: 1] ]%bigZ) [:: 1]%position [:: 2]%position (Integers 1 [::
  [:: 1];
  [:: 1] ]%bigZ) (Integers 1 [::
  [:: 0];
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 1];
  [:: 1] ]%bigZ) (Integers 5 [::
  [:: 4];
  [:: -1] ]%bigZ) (Integers 1 [::
  [:: 0];
  [:: 0] ]%bigZ).

Definition shared := surveyed model solutions.

Definition means_TD := NoneNeeded.

Definition study_TD := studied shared TD means_TD.

Definition means_ETD := FollowOnSolution (Integers 2 [::
  [:: 1];
  [:: 19] ]%bigZ).

Definition study_ETD := studied shared ETD means_ETD.

Definition means_rule1_tdc := TraceSolutions [::
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ) ].

Definition study_rule1_tdc := studied shared rule1_tdc means_rule1_tdc.

Definition means_rule2_etd_beta := TraceSolutions [::
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::
    [:: 0];
    [:: 1] ]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ) ].

Definition study_rule2_etd_beta := studied shared rule2_etd_beta means_rule2_etd_beta.

Definition witness_model_is_valid := NoWitness.

Definition witness_stationary_distribution_is_unique := NoWitness.

Definition witness_TD_is_not_semidefinite := Direction (Integers 1 [::
  [:: 1] ]%bigZ).

Definition witness_TD_is_unstable := IndefiniteLyapunov (Basis (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 1] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: -6203505539988416] ]%bigZ) (895/8192) (Integers 1 [::
  [:: 1] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ).

Definition witness_TD_has_one_fixed_point := Near (Approximation (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 5] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_TD_fixed_point_error := Near (Approximation (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 5] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_ETD_is_negative_definite := Congruence (Integers 1 [::
  [:: 1] ]%bigZ).

Definition witness_ETD_is_stable := Lyapunov (Basis (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 1] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 5298352502788820] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ).

Definition witness_ETD_has_one_fixed_point := Near (Approximation (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 17 [::
  [:: -5] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_ETD_fixed_point_error := Near (Approximation (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 17 [::
  [:: -5] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule1_tdc_is_not_semidefinite := Direction (Integers 1 [::
  [:: 1];
  [:: 0] ]%bigZ).

Definition witness_rule1_tdc_is_stable := Lyapunov (Basis (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 4841675550484920; -5193519271373242];
  [:: -5193519271373242; 5637148310754168] ]%bigZ) (Integers 1 [::
  [:: -196926240; -11401352];
  [:: -182421632; 12307890] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ).

Definition witness_rule1_tdc_has_one_fixed_point := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 2 [::
  [:: -125; 135];
  [:: -10; 10] ]%bigZ) (Integers 1 [::
  [:: 0];
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule1_tdc_fixed_point_error := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 2 [::
  [:: -125; 135];
  [:: -10; 10] ]%bigZ) (Integers 1 [::
  [:: 0];
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule2_etd_beta_is_negative_definite := Congruence (Integers 1 [::
  [:: 1] ]%bigZ).

Definition witness_rule2_etd_beta_is_stable := Lyapunov (Basis (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 1] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 5629499534213120] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ).

Definition witness_rule2_etd_beta_has_one_fixed_point := Near (Approximation (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: -5] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule2_etd_beta_fixed_point_error := Near (Approximation (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: -5] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_eligibility_trace_is_bounded := Intervals [::] [:: 2; 2].

Definition witness_follow_on_trace_is_unbounded := Growth 0 1 [:: 3]%position [:: 2; 0; 1]%position (-5/4).

(* both policies are distributions, discounts and λ lie in [0, 1], no interest is negative, and I−K is invertible *)
Theorem model_is_valid : holds model Valid.
Proof. by_model solutions shared witness_model_is_valid. Qed.

(* the behaviour is irreducible, and has exactly one stationary distribution *)
Theorem stationary_distribution_is_unique : holds model UniqueStationary.
Proof. by_model solutions shared witness_stationary_distribution_is_unique. Qed.

(* TD: C is not negative semidefinite *)
Theorem TD_is_not_semidefinite : holds model (OfMethod TD NotSemidefinite).
Proof. by_method solutions shared means_TD study_TD witness_TD_is_not_semidefinite. Qed.

(* TD: the mean update is unstable: an eigenvalue of C on W has a positive real part, and with small steps some
   two runs of the mean iteration separate geometrically *)
Theorem TD_is_unstable : holds model (OfMethod TD Unstable).
Proof. by_method solutions shared means_TD study_TD witness_TD_is_unstable. Qed.

(* TD: there is exactly one fixed point, (0) *)
Theorem TD_has_one_fixed_point : holds model (OfMethod TD (OneFixedPoint [:: Exactly 0])).
Proof. by_method solutions shared means_TD study_TD witness_TD_has_one_fixed_point. Qed.

(* TD: the weighted squared error of the values at the fixed point of least norm is 0 *)
Theorem TD_fixed_point_error : holds model (OfMethod TD (FixedPointError (Exactly 0))).
Proof. by_method solutions shared means_TD study_TD witness_TD_fixed_point_error. Qed.

(* ETD: C is negative definite *)
Theorem ETD_is_negative_definite : holds model (OfMethod ETD NegativeDefinite).
Proof. by_method solutions shared means_ETD study_ETD witness_ETD_is_negative_definite. Qed.

(* ETD: the mean update is stable: every eigenvalue of C on W has a negative real part, and with small steps the
   mean iteration converges from every start *)
Theorem ETD_is_stable : holds model (OfMethod ETD Stable).
Proof. by_method solutions shared means_ETD study_ETD witness_ETD_is_stable. Qed.

(* ETD: there is exactly one fixed point, (0) *)
Theorem ETD_has_one_fixed_point : holds model (OfMethod ETD (OneFixedPoint [:: Exactly 0])).
Proof. by_method solutions shared means_ETD study_ETD witness_ETD_has_one_fixed_point. Qed.

(* ETD: the weighted squared error of the values at the fixed point of least norm is 0 *)
Theorem ETD_fixed_point_error : holds model (OfMethod ETD (FixedPointError (Exactly 0))).
Proof. by_method solutions shared means_ETD study_ETD witness_ETD_fixed_point_error. Qed.

(* tdc: C is not negative semidefinite *)
Theorem rule1_tdc_is_not_semidefinite : holds model (OfMethod rule1_tdc NotSemidefinite).
Proof. by_method solutions shared means_rule1_tdc study_rule1_tdc witness_rule1_tdc_is_not_semidefinite. Qed.

(* tdc: the mean update is stable: every eigenvalue of C on W has a negative real part, and with small steps the
   mean iteration converges from every start *)
Theorem rule1_tdc_is_stable : holds model (OfMethod rule1_tdc Stable).
Proof. by_method solutions shared means_rule1_tdc study_rule1_tdc witness_rule1_tdc_is_stable. Qed.

(* tdc: there is exactly one fixed point, (0, 0) *)
Theorem rule1_tdc_has_one_fixed_point : holds model (OfMethod rule1_tdc (OneFixedPoint [:: Exactly 0; Exactly 0])).
Proof. by_method solutions shared means_rule1_tdc study_rule1_tdc witness_rule1_tdc_has_one_fixed_point. Qed.

(* tdc: the weighted squared error of the values at the fixed point of least norm is 0 *)
Theorem rule1_tdc_fixed_point_error : holds model (OfMethod rule1_tdc (FixedPointError (Exactly 0))).
Proof. by_method solutions shared means_rule1_tdc study_rule1_tdc witness_rule1_tdc_fixed_point_error. Qed.

(* etd-beta: C is negative definite *)
Theorem rule2_etd_beta_is_negative_definite : holds model (OfMethod rule2_etd_beta NegativeDefinite).
Proof. by_method solutions shared means_rule2_etd_beta study_rule2_etd_beta witness_rule2_etd_beta_is_negative_definite. Qed.

(* etd-beta: the mean update is stable: every eigenvalue of C on W has a negative real part, and with small steps
   the mean iteration converges from every start *)
Theorem rule2_etd_beta_is_stable : holds model (OfMethod rule2_etd_beta Stable).
Proof. by_method solutions shared means_rule2_etd_beta study_rule2_etd_beta witness_rule2_etd_beta_is_stable. Qed.

(* etd-beta: there is exactly one fixed point, (0) *)
Theorem rule2_etd_beta_has_one_fixed_point : holds model (OfMethod rule2_etd_beta (OneFixedPoint [:: Exactly 0])).
Proof. by_method solutions shared means_rule2_etd_beta study_rule2_etd_beta witness_rule2_etd_beta_has_one_fixed_point. Qed.

(* etd-beta: the weighted squared error of the values at the fixed point of least norm is 0 *)
Theorem rule2_etd_beta_fixed_point_error : holds model (OfMethod rule2_etd_beta (FixedPointError (Exactly 0))).
Proof. by_method solutions shared means_rule2_etd_beta study_rule2_etd_beta witness_rule2_etd_beta_fixed_point_error. Qed.

(* the eligibility trace: no entry passes 2 in size, on any path *)
Theorem eligibility_trace_is_bounded : holds model (OfTrace Eligibility (Bounded 2)).
Proof. by_model solutions shared witness_eligibility_trace_is_bounded. Qed.

(* the follow-on trace: it is unbounded: from any value, a path of positive probability takes it past any bound *)
Theorem follow_on_trace_is_unbounded : holds model (OfTrace FollowOn Unbounded).
Proof. by_model solutions shared witness_follow_on_trace_is_unbounded. Qed.

(* Left unproved:
   - almost sure convergence, and anything else about sampled runs
   - the traces' variances and tail indices, and the fate of each method's own traces
   - a marginal verdict, and the limit from θ₀ *)
