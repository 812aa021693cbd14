(* One-hot features and a bias: the verdicts of tdverify, as theorems. Check them with: tdverify recheck FILE.v
   Read the model, any rules, and the theorems at the end. The library's Problems.v, Rules.v and Verdicts.v
   define their words. *)
From TDVerify Require Import Checker.
Import Vocabulary.

(* State [:: features] lambda interest
   Step from to probability ratio reward discount action_probability
   States are numbered from 0: 0 is 0; 1 is 1. *)
Definition model := Problem [::
  State [:: 1; 0; 1] 0 1;
  State [:: 0; 1; 1] 0 1 ] [::
  Step 0 0 (1/2) 1 1 (9/10) (1/2);
  Step 0 1 (1/2) 1 1 (9/10) (1/2);
  Step 1 0 (1/2) 1 0 (9/10) (1/2);
  Step 1 1 (1/2) 1 0 (9/10) (1/2) ] Stationary StateValues.

(* Rule label [:: weights] [:: traces] [:: increments] *)
Definition rule1_own_sleeping := Linear (Rule "own:sleeping"%label [:: Vector; Scalar] [::] [::
  Add 0 (Term (Times Ratio Reward) Now Features);
  AddTerm 0 (Term (Times (Const (-1)) Ratio) Now Features) Features 0;
  AddTerm 0 (Term (Times NextDiscount Ratio) Now Features) NextFeatures 0;
  AddTerm 1 (Term (Const 1) Now Ones) Ones 1 ]).

(* From here to the theorems come witnesses. Coq checks them, so they need no reading. *)
Definition solutions := Solutions (Integers 2 [::
  [:: 1];
  [:: 1] ]%bigZ) [:: 1]%position [:: 2]%position (Integers 1 [::
  [:: 1];
  [:: 1] ]%bigZ) (Integers 2 [::
  [:: 11];
  [:: 9] ]%bigZ) (Integers 1 [::]%bigZ) (Integers 1 [::]%bigZ) (Integers 1 [::]%bigZ).

Definition shared := surveyed model solutions.

Definition means_rule1_own_sleeping := TraceSolutions [::].

Definition study_rule1_own_sleeping := studied shared rule1_own_sleeping means_rule1_own_sleeping.

Definition witness_model_is_valid := NoWitness.

Definition witness_stationary_distribution_is_unique := NoWitness.

Definition witness_rule1_own_sleeping_is_not_semidefinite := Direction (Integers 1 [::
  [:: 0];
  [:: 0];
  [:: 0];
  [:: 1] ]%bigZ).

Definition witness_rule1_own_sleeping_is_unstable := IndefiniteLyapunov (Basis (Span [:: 0; 1; 3]%position (Integers 1 [::
  [:: 1; 0; 1; 0];
  [:: 0; 1; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 1; 0; 1; 0];
  [:: 0; 1; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1; 0; 0];
  [:: 0; 1; 0];
  [:: 0; 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 2692762289619090; 540785612798096; 0];
  [:: 540785612798096; 2692762289619088; 0];
  [:: 0; 0; -4964139955250148] ]%bigZ) (1119/2048) (Integers 1 [::
  [:: 1; 0; 0];
  [:: 0; 1; 0];
  [:: 0; 0; 1] ]%bigZ) (Integers 1 [::
  [:: 0];
  [:: 0];
  [:: 1] ]%bigZ).

Definition witness_rule1_own_sleeping_has_many_fixed_points := Near (Approximation (Span [:: 0; 1; 3]%position (Integers 1 [::
  [:: 1; 0; 1; 0];
  [:: 0; 1; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Span [:: 0; 1; 3]%position (Integers 1 [::
  [:: 1; 0; 1; 0];
  [:: 0; 1; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Integers 3 [::
  [:: -13; -7; 0];
  [:: -7; -13; 0];
  [:: 0; 0; 3] ]%bigZ) (Integers 6 [::
  [:: 13];
  [:: 7];
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule1_own_sleeping_fixed_point_error := Near (Approximation (Span [:: 0; 1; 3]%position (Integers 1 [::
  [:: 1; 0; 1; 0];
  [:: 0; 1; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Span [:: 0; 1; 3]%position (Integers 1 [::
  [:: 1; 0; 1; 0];
  [:: 0; 1; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Integers 3 [::
  [:: -13; -7; 0];
  [:: -7; -13; 0];
  [:: 0; 0; 3] ]%bigZ) (Integers 6 [::
  [:: 13];
  [:: 7];
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_eligibility_trace_is_bounded := Intervals [::] [:: 1; 1].

Definition witness_follow_on_trace_is_bounded := Intervals [::] [:: 10; 10].

(* both policies are distributions, discounts and λ lie in [0, 1], no interest is negative, and I−K is invertible *)
Theorem model_is_valid : holds model Valid.
Proof. by_model solutions shared witness_model_is_valid. Qed.

(* the behaviour is irreducible, and has exactly one stationary distribution *)
Theorem stationary_distribution_is_unique : holds model UniqueStationary.
Proof. by_model solutions shared witness_stationary_distribution_is_unique. Qed.

(* the file's own rule sleeping: C is not negative semidefinite *)
Theorem rule1_own_sleeping_is_not_semidefinite : holds model (OfMethod rule1_own_sleeping NotSemidefinite).
Proof. by_method solutions shared means_rule1_own_sleeping study_rule1_own_sleeping witness_rule1_own_sleeping_is_not_semidefinite. Qed.

(* the file's own rule sleeping: the mean update is unstable: an eigenvalue of C on W has a positive real part,
   and with small steps some two runs of the mean iteration separate geometrically *)
Theorem rule1_own_sleeping_is_unstable : holds model (OfMethod rule1_own_sleeping Unstable).
Proof. by_method solutions shared means_rule1_own_sleeping study_rule1_own_sleeping witness_rule1_own_sleeping_is_unstable. Qed.

(* the file's own rule sleeping: there are many fixed points, and the one of least norm is (13/6, 7/6, 10/3, 0) *)
Theorem rule1_own_sleeping_has_many_fixed_points : holds model (OfMethod rule1_own_sleeping (ManyFixedPoints [:: Exactly (13/6); Exactly (7/6); Exactly (10/3); Exactly 0])).
Proof. by_method solutions shared means_rule1_own_sleeping study_rule1_own_sleeping witness_rule1_own_sleeping_has_many_fixed_points. Qed.

(* the file's own rule sleeping: the weighted squared error of the values at the fixed point of least norm is 0 *)
Theorem rule1_own_sleeping_fixed_point_error : holds model (OfMethod rule1_own_sleeping (FixedPointError (Exactly 0))).
Proof. by_method solutions shared means_rule1_own_sleeping study_rule1_own_sleeping witness_rule1_own_sleeping_fixed_point_error. Qed.

(* the eligibility trace: no entry passes 1 in size, on any path *)
Theorem eligibility_trace_is_bounded : holds model (OfTrace Eligibility (Bounded 1)).
Proof. by_model solutions shared witness_eligibility_trace_is_bounded. Qed.

(* the follow-on trace: no entry passes 10 in size, on any path *)
Theorem follow_on_trace_is_bounded : holds model (OfTrace FollowOn (Bounded 10)).
Proof. by_model solutions shared witness_follow_on_trace_is_bounded. Qed.

(* Left unproved:
   - almost sure convergence, and anything else about sampled runs
   - the traces' variances and tail indices, and the fate of each method's own traces
   - a marginal verdict, and the limit from θ₀ *)
