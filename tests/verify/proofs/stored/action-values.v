(* Action values: the verdicts of tdverify, as theorems. Check them with: tdverify recheck FILE.v
   Read the model, any rules, and the theorems at the end. The library's Problems.v, Rules.v and Verdicts.v
   define their words. *)
From TDVerify Require Import Checker.
Import Vocabulary.

(* State [:: features] lambda interest
   Step from to probability ratio reward discount action_probability
   States are numbered from 0: 0 is (0, 0); 1 is (0, 1); 2 is (1, 0); 3 is (1, 1). *)
Definition model := Problem [::
  State [:: 1; 0] (1/2) 1;
  State [:: 0; 1] (1/2) 1;
  State [:: 2; 1] (1/2) 1;
  State [:: 1; 3] (1/2) 1 ] [::
  Step 0 0 (1/3) (3/5) 0 (9/10) (1/3);
  Step 0 1 (2/3) (6/5) 0 (9/10) (2/3);
  Step 1 2 (1/2) 0 (-2) (9/10) (1/2);
  Step 1 3 (1/2) 2 (-2) (9/10) (1/2);
  Step 2 0 (1/3) (3/5) 1 (9/10) (1/3);
  Step 2 1 (2/3) (6/5) 1 (9/10) (2/3);
  Step 3 2 (1/2) 0 (-1) (9/10) (1/2);
  Step 3 3 (1/2) 2 (-1) (9/10) (1/2) ] Stationary (ActionValues [::
  [:: 1/5; 4/5];
  [:: 1/5; 4/5];
  [:: 1; 3];
  [:: 1; 3] ]).

(* Rule label [:: weights] [:: traces] [:: increments] *)
Definition rule1_retrace := Linear (Rule "retrace"%label [:: Vector] [::
  Trace (Times (Min Ratio (Const 1)) (Times NextDiscount NextLambda)) (Const 1) [::
    Term (Const 1) Now Features ] ] [::
  Add 0 (Term Reward (New 0) Ones);
  AddTerm 0 (Term (Const (-1)) (New 0) Ones) Features 0;
  AddTerm 0 (Term NextDiscount (New 0) Ones) ExpectedNextFeatures 0 ]).

(* From here to the theorems come witnesses. Coq checks them, so they need no reading. *)
Definition solutions := Solutions (Integers 7 [::
  [:: 1];
  [:: 2];
  [:: 2];
  [:: 2] ]%bigZ) [:: 1; 2; 3]%position [:: 4; 2; 6]%position (Integers 1 [::
  [:: 1];
  [:: 1];
  [:: 1];
  [:: 1] ]%bigZ) (Integers 41 [::
  [:: -396];
  [:: -451];
  [:: -355];
  [:: -410] ]%bigZ) (Integers 1 [::
  [:: 1];
  [:: 1];
  [:: 1];
  [:: 1] ]%bigZ) (Integers 1001 [::
  [:: -578; 1368];
  [:: 819; 1456];
  [:: -1579; 367];
  [:: -182; -546] ]%bigZ) (Integers 1001 [::
  [:: -1116];
  [:: -2821];
  [:: -115];
  [:: -1820] ]%bigZ).

Definition shared := surveyed model solutions.

Definition means_TD := NoneNeeded.

Definition study_TD := studied shared TD means_TD.

Definition means_ETD := FollowOnSolution (Integers 287 [::
  [:: 68];
  [:: 190];
  [:: 82];
  [:: 2530] ]%bigZ).

Definition study_ETD := studied shared ETD means_ETD.

Definition means_rule1_retrace := TraceSolutions [::
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 19747 [::
    [:: 1395; 558];
    [:: 4650; 1860];
    [:: 0; 0];
    [:: 2988; 7092] ]%bigZ) ].

Definition study_rule1_retrace := studied shared rule1_retrace means_rule1_retrace.

Definition witness_model_is_valid := NoWitness.

Definition witness_stationary_distribution_is_unique := NoWitness.

Definition witness_TD_is_not_semidefinite := Direction (Integers 1 [::
  [:: 0];
  [:: 1] ]%bigZ).

Definition witness_TD_is_stable := Lyapunov (Basis (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 1352056017027860; -3001886450909896];
  [:: -3001886450909896; 8818904888041332] ]%bigZ) (Integers 1 [::
  [:: -26772528; -5056752];
  [:: -10113504; 3346566] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ).

Definition witness_TD_has_one_fixed_point := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 934 [::
  [:: 1295; -6104];
  [:: 9142; -25403] ]%bigZ) (Integers 467 [::
  [:: -6832];
  [:: -27036] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_TD_fixed_point_error := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 934 [::
  [:: 1295; -6104];
  [:: 9142; -25403] ]%bigZ) (Integers 467 [::
  [:: -6832];
  [:: -27036] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_ETD_is_negative_definite := Congruence (Integers 1 [::
  [:: -15586252; 1552089];
  [:: 6208356; 3896563] ]%bigZ).

Definition witness_ETD_is_stable := Lyapunov (Basis (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 8634082670014398; -2697636494643732];
  [:: -2697636494643732; 2170342575140350] ]%bigZ) (Integers 1 [::
  [:: -2972312; -1479658];
  [:: -5918632; 2972312] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ).

Definition witness_ETD_has_one_fixed_point := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 585910142 [::
  [:: -548490866; 165981284];
  [:: 209845790; -151578763] ]%bigZ) (Integers 292955071 [::
  [:: -171616082];
  [:: -1087671357] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_ETD_fixed_point_error := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 585910142 [::
  [:: -548490866; 165981284];
  [:: 209845790; -151578763] ]%bigZ) (Integers 292955071 [::
  [:: -171616082];
  [:: -1087671357] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule1_retrace_is_not_semidefinite := Direction (Integers 1 [::
  [:: 0];
  [:: 1] ]%bigZ).

Definition witness_rule1_retrace_is_unstable := IndefiniteLyapunov (Basis (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: -32989700376340; 1247060815369062];
  [:: 1247060815369062; -4871018571850388] ]%bigZ) (5385/65536) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1];
  [:: 0] ]%bigZ).

Definition witness_rule1_retrace_has_one_fixed_point := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 10144 [::
  [:: -15295; 18172];
  [:: -22316; 72352] ]%bigZ) (Integers 5072 [::
  [:: 12785];
  [:: 57396] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule1_retrace_fixed_point_error := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 10144 [::
  [:: -15295; 18172];
  [:: -22316; 72352] ]%bigZ) (Integers 5072 [::
  [:: 12785];
  [:: 57396] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_eligibility_trace_is_bounded := Intervals [::] [:: 30; 30; 30; 30].

Definition witness_follow_on_trace_is_unbounded := Growth 0 3 [:: 7]%position [:: 6; 4; 0; 1; 3]%position (-5/4).

(* both policies are distributions, discounts and λ lie in [0, 1], no interest is negative, and I−K is invertible *)
Theorem model_is_valid : holds model Valid.
Proof. by_model solutions shared witness_model_is_valid. Qed.

(* the behaviour is irreducible, and has exactly one stationary distribution *)
Theorem stationary_distribution_is_unique : holds model UniqueStationary.
Proof. by_model solutions shared witness_stationary_distribution_is_unique. Qed.

(* TD: C is not negative semidefinite *)
Theorem TD_is_not_semidefinite : holds model (OfMethod TD NotSemidefinite).
Proof. by_method solutions shared means_TD study_TD witness_TD_is_not_semidefinite. Qed.

(* TD: the mean update is stable: every eigenvalue of C on W has a negative real part, and with small steps the
   mean iteration converges from every start *)
Theorem TD_is_stable : holds model (OfMethod TD Stable).
Proof. by_method solutions shared means_TD study_TD witness_TD_is_stable. Qed.

(* TD: there is exactly one fixed point, (-6832/467, -27036/467) *)
Theorem TD_has_one_fixed_point : holds model (OfMethod TD (OneFixedPoint [:: Exactly (-6832/467); Exactly (-27036/467)])).
Proof. by_method solutions shared means_TD study_TD witness_TD_has_one_fixed_point. Qed.

(* TD: the weighted squared error of the values at the fixed point of least norm is about 11476 *)
Theorem TD_fixed_point_error : holds model (OfMethod TD (FixedPointError (Exactly (29450615724412/2566253263)))).
Proof. by_method solutions shared means_TD study_TD witness_TD_fixed_point_error. Qed.

(* ETD: C is negative definite *)
Theorem ETD_is_negative_definite : holds model (OfMethod ETD NegativeDefinite).
Proof. by_method solutions shared means_ETD study_ETD witness_ETD_is_negative_definite. Qed.

(* ETD: the mean update is stable: every eigenvalue of C on W has a negative real part, and with small steps the
   mean iteration converges from every start *)
Theorem ETD_is_stable : holds model (OfMethod ETD Stable).
Proof. by_method solutions shared means_ETD study_ETD witness_ETD_is_stable. Qed.

(* ETD: there is exactly one fixed point, about (-0.5858, -3.713) *)
Theorem ETD_has_one_fixed_point : holds model (OfMethod ETD (OneFixedPoint [:: Exactly (-171616082/292955071); Exactly (-47290059/12737177)])).
Proof. by_method solutions shared means_ETD study_ETD witness_ETD_has_one_fixed_point. Qed.

(* ETD: the weighted squared error of the values at the fixed point of least norm is about 31.85 *)
Theorem ETD_fixed_point_error : holds model (OfMethod ETD (FixedPointError (Exactly (32165342420342574465238/1009875400540845187447)))).
Proof. by_method solutions shared means_ETD study_ETD witness_ETD_fixed_point_error. Qed.

(* retrace: C is not negative semidefinite *)
Theorem rule1_retrace_is_not_semidefinite : holds model (OfMethod rule1_retrace NotSemidefinite).
Proof. by_method solutions shared means_rule1_retrace study_rule1_retrace witness_rule1_retrace_is_not_semidefinite. Qed.

(* retrace: the mean update is unstable: an eigenvalue of C on W has a positive real part, and with small steps
   some two runs of the mean iteration separate geometrically *)
Theorem rule1_retrace_is_unstable : holds model (OfMethod rule1_retrace Unstable).
Proof. by_method solutions shared means_rule1_retrace study_rule1_retrace witness_rule1_retrace_is_unstable. Qed.

(* retrace: there is exactly one fixed point, (12785/5072, 14349/1268) *)
Theorem rule1_retrace_has_one_fixed_point : holds model (OfMethod rule1_retrace (OneFixedPoint [:: Exactly (12785/5072); Exactly (14349/1268)])).
Proof. by_method solutions shared means_rule1_retrace study_rule1_retrace witness_rule1_retrace_has_one_fixed_point. Qed.

(* retrace: the weighted squared error of the values at the fixed point of least norm is about 959.3 *)
Theorem rule1_retrace_fixed_point_error : holds model (OfMethod rule1_retrace (FixedPointError (Exactly (290375059376587/302708240128)))).
Proof. by_method solutions shared means_rule1_retrace study_rule1_retrace witness_rule1_retrace_fixed_point_error. Qed.

(* the eligibility trace: no entry passes 30 in size, on any path *)
Theorem eligibility_trace_is_bounded : holds model (OfTrace Eligibility (Bounded 30)).
Proof. by_model solutions shared witness_eligibility_trace_is_bounded. Qed.

(* the follow-on trace: it is unbounded: from any value, a path of positive probability takes it past any bound *)
Theorem follow_on_trace_is_unbounded : holds model (OfTrace FollowOn Unbounded).
Proof. by_model solutions shared witness_follow_on_trace_is_unbounded. Qed.

(* Left unproved:
   - almost sure convergence, and anything else about sampled runs
   - the traces' variances and tail indices, and the fate of each method's own traces
   - a marginal verdict, and the limit from θ₀ *)
