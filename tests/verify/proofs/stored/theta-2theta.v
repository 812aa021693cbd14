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
Definition rule1_td_sutton := Linear (Rule "td-sutton"%label [:: Vector] [::
  Trace (Times NextDiscount NextLambda) Ratio [::
    Term Ratio Now Features ] ] [::
  Add 0 (Term Reward (New 0) Ones);
  AddTerm 0 (Term (Const (-1)) (New 0) Ones) Features 0;
  AddTerm 0 (Term NextDiscount (New 0) Ones) NextFeatures 0 ]).

(* Rule label [:: weights] [:: traces] [:: increments] *)
Definition rule2_n_step := Linear (Rule "n-step"%label [:: Vector] [::
  Trace (Const 1) (Const 0) [::
    Term Ratio Now Features ];
  Trace (Const 1) (Const 0) [::
    Term Ratio Now Features;
    Term Ratio (Old NextDiscount 0) Ones ];
  Trace (Const 1) (Const 0) [::
    Term Ratio Now Features;
    Term Ratio (Old NextDiscount 1) Ones ];
  Trace (Const 1) (Const 0) [::
    Term Ratio Now Features;
    Term Ratio (Old NextDiscount 2) Ones ] ] [::
  Add 0 (Term Reward (New 3) Ones);
  AddTerm 0 (Term (Const (-1)) (New 3) Ones) Features 0;
  AddTerm 0 (Term NextDiscount (New 3) Ones) NextFeatures 0 ]).

(* Rule label [:: weights] [:: traces] [:: increments] *)
Definition rule3_etd_beta := Linear (Rule "etd-beta"%label [:: Vector] [::
  Trace (Plus (Times (Const (-1/2)) (Times (Equal NextDiscount (Const 0)) Ratio)) (Times (Const (1/2)) Ratio)) (Const 1) [::
    Term Interest Now Ones ];
  Trace (Times NextDiscount NextLambda) Ratio [::
    Term (Plus (Times (Const (-1)) (Times Lambda Ratio)) Ratio) (New 0) Features;
    Term (Times Interest (Times Lambda Ratio)) Now Features ] ] [::
  Add 0 (Term Reward (New 1) Ones);
  AddTerm 0 (Term (Const (-1)) (New 1) Ones) Features 0;
  AddTerm 0 (Term NextDiscount (New 1) Ones) NextFeatures 0 ]).

(* Rule label [:: weights] [:: traces] [:: increments] *)
Definition rule4_truncated_etd := Linear (Rule "truncated-etd"%label [:: Vector] [::
  Trace (Const 1) (Const 0) [::
    Term Interest Now Ones ];
  Trace (Const 1) (Const 0) [::
    Term (Const 1) (Old (Times NextDiscount Ratio) 0) Ones;
    Term Interest Now Ones ];
  Trace (Const 1) (Const 0) [::
    Term (Const 1) (Old (Times NextDiscount Ratio) 1) Ones;
    Term Interest Now Ones ];
  Trace (Const 1) (Const 0) [::
    Term (Const 1) (Old (Times NextDiscount Ratio) 2) Ones;
    Term Interest Now Ones ];
  Trace (Const 1) (Const 0) [::
    Term (Const 1) (Old (Times NextDiscount Ratio) 3) Ones;
    Term Interest Now Ones ];
  Trace (Const 1) (Const 0) [::
    Term (Const 1) (Old (Times NextDiscount Ratio) 4) Ones;
    Term Interest Now Ones ];
  Trace (Const 1) (Const 0) [::
    Term (Const 1) (Old (Times NextDiscount Ratio) 5) Ones;
    Term Interest Now Ones ];
  Trace (Const 1) (Const 0) [::
    Term (Const 1) (Old (Times NextDiscount Ratio) 6) Ones;
    Term Interest Now Ones ];
  Trace (Const 1) (Const 0) [::
    Term (Const 1) (Old (Times NextDiscount Ratio) 7) Ones;
    Term Interest Now Ones ];
  Trace (Times NextDiscount NextLambda) Ratio [::
    Term (Plus (Times (Const (-1)) (Times Lambda Ratio)) Ratio) (New 8) Features;
    Term (Times Interest (Times Lambda Ratio)) Now Features ] ] [::
  Add 0 (Term Reward (New 9) Ones);
  AddTerm 0 (Term (Const (-1)) (New 9) Ones) Features 0;
  AddTerm 0 (Term NextDiscount (New 9) Ones) NextFeatures 0 ]).

(* Rule label [:: weights] [:: traces] [:: increments] *)
Definition rule5_gtd2 := Linear (Rule "gtd2"%label [:: Vector; Vector] [::
  Trace (Times NextDiscount NextLambda) Ratio [::
    Term Ratio Now Features ] ] [::
  AddTerm 0 (Term (Const 1) Now Features) Features 1;
  AddVector 0 NextFeatures (Term (Plus (Times (Const (-1)) NextDiscount) (Times NextDiscount NextLambda)) (New 0) Ones) 1;
  Add 1 (Term Reward (New 0) Ones);
  AddTerm 1 (Term (Const (-1)) (New 0) Ones) Features 0;
  AddTerm 1 (Term (Const (-1)) Now Features) Features 1;
  AddTerm 1 (Term NextDiscount (New 0) Ones) NextFeatures 0 ]).

(* Rule label [:: weights] [:: traces] [:: increments] *)
Definition rule6_tdc := Linear (Rule "tdc"%label [:: Vector; Vector] [::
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
Definition rule7_tdrc := Linear (Rule "tdrc"%label [:: Vector; Vector] [::
  Trace (Times NextDiscount NextLambda) Ratio [::
    Term Ratio Now Features ] ] [::
  Add 0 (Term Reward (New 0) Ones);
  AddTerm 0 (Term (Const (-1)) (New 0) Ones) Features 0;
  AddTerm 0 (Term NextDiscount (New 0) Ones) NextFeatures 0;
  AddVector 0 NextFeatures (Term (Plus (Times (Const (-1)) NextDiscount) (Times NextDiscount NextLambda)) (New 0) Ones) 1;
  Add 1 (Term Reward (New 0) Ones);
  AddTerm 1 (Term (Const (-1)) (New 0) Ones) Features 0;
  AddTerm 1 (Term (Const (-1)) Now Features) Features 1;
  AddTerm 1 (Term NextDiscount (New 0) Ones) NextFeatures 0;
  AddWeight 1 (Term (Const (-1)) Now Ones) 1 ]).

(* Rule label [:: weights] [:: traces] [:: increments] *)
Definition rule8_htd := Linear (Rule "htd"%label [:: Vector; Vector] [::
  Trace (Times NextDiscount NextLambda) Ratio [::
    Term Ratio Now Features ];
  Trace (Times NextDiscount NextLambda) (Const 1) [::
    Term (Const 1) Now Features ] ] [::
  Add 0 (Term Reward (New 0) Ones);
  AddTerm 0 (Term (Const (-1)) (New 0) Ones) Features 0;
  AddTerm 0 (Term NextDiscount (New 0) Ones) NextFeatures 0;
  AddVector 0 Features (Term (Const (-1)) (New 1) Ones) 1;
  AddVector 0 Features (Term (Const 1) (New 0) Ones) 1;
  AddVector 0 NextFeatures (Term NextDiscount (New 1) Ones) 1;
  AddVector 0 NextFeatures (Term (Times (Const (-1)) NextDiscount) (New 0) Ones) 1;
  Add 1 (Term Reward (New 0) Ones);
  AddTerm 1 (Term (Const (-1)) (New 0) Ones) Features 0;
  AddTerm 1 (Term NextDiscount (New 0) Ones) NextFeatures 0;
  AddVector 1 Features (Term (Const (-1)) (New 1) Ones) 1;
  AddVector 1 NextFeatures (Term NextDiscount (New 1) Ones) 1 ]).

(* Rule label [:: weights] [:: traces] [:: increments] *)
Definition rule9_retrace := Linear (Rule "retrace"%label [:: Vector] [::
  Trace (Times (Min Ratio (Const 1)) (Times NextDiscount NextLambda)) (Const 1) [::
    Term (Const 1) Now Features ] ] [::
  Add 0 (Term (Times Ratio Reward) (New 0) Ones);
  AddTerm 0 (Term (Times (Const (-1)) Ratio) (New 0) Ones) Features 0;
  AddTerm 0 (Term (Times NextDiscount Ratio) (New 0) Ones) NextFeatures 0 ]).

(* Rule label [:: weights] [:: traces] [:: increments] *)
Definition rule10_tree_backup := Linear (Rule "tree-backup"%label [:: Vector] [::
  Trace (Times NextDiscount (Times NextLambda TargetProbability)) (Const 1) [::
    Term (Const 1) Now Features ] ] [::
  Add 0 (Term (Times Ratio Reward) (New 0) Ones);
  AddTerm 0 (Term (Times (Const (-1)) Ratio) (New 0) Ones) Features 0;
  AddTerm 0 (Term (Times NextDiscount Ratio) (New 0) Ones) NextFeatures 0 ]).

(* Rule label [:: weights] [:: traces] [:: increments] *)
Definition rule11_v_trace := Linear (Rule "v-trace"%label [:: Vector] [::
  Trace (Times (Min Ratio (Const 1)) (Times NextDiscount NextLambda)) (Const 1) [::
    Term (Const 1) Now Features ] ] [::
  Add 0 (Term (Times (Min Ratio (Const 1)) Reward) (New 0) Ones);
  AddTerm 0 (Term (Times (Const (-1)) (Min Ratio (Const 1))) (New 0) Ones) Features 0;
  AddTerm 0 (Term (Times (Min Ratio (Const 1)) NextDiscount) (New 0) Ones) NextFeatures 0 ]).

(* Rule label [:: weights] [:: traces] [:: increments] *)
Definition rule12_residual_gradient := Linear (Rule "residual-gradient"%label [:: Vector] [::] [::
  Add 0 (Term (Times Ratio Reward) Now Features);
  Add 0 (Term (Times (Times (Const (-1)) NextDiscount) (Times Ratio Reward)) Now NextFeatures);
  AddTerm 0 (Term (Times (Const (-1)) Ratio) Now Features) Features 0;
  AddTerm 0 (Term (Times NextDiscount Ratio) Now Features) NextFeatures 0;
  AddTerm 0 (Term (Times NextDiscount Ratio) Now NextFeatures) Features 0;
  AddTerm 0 (Term (Times (Times (Const (-1)) NextDiscount) (Times NextDiscount Ratio)) Now NextFeatures) NextFeatures 0 ]).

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

Definition means_rule1_td_sutton := TraceSolutions [::
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ) ].

Definition study_rule1_td_sutton := studied shared rule1_td_sutton means_rule1_td_sutton.

Definition means_rule2_n_step := TraceSolutions [::
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ) ].

Definition study_rule2_n_step := studied shared rule2_n_step means_rule2_n_step.

Definition means_ETD := FollowOnSolution (Integers 2 [::
  [:: 1];
  [:: 19] ]%bigZ).

Definition study_ETD := studied shared ETD means_ETD.

Definition means_rule3_etd_beta := TraceSolutions [::
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::
    [:: 0];
    [:: 1] ]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ) ].

Definition study_rule3_etd_beta := studied shared rule3_etd_beta means_rule3_etd_beta.

Definition means_rule4_truncated_etd := TraceSolutions [::
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ) ].

Definition study_rule4_truncated_etd := studied shared rule4_truncated_etd means_rule4_truncated_etd.

Definition means_rule5_gtd2 := TraceSolutions [::
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ) ].

Definition study_rule5_gtd2 := studied shared rule5_gtd2 means_rule5_gtd2.

Definition means_rule6_tdc := TraceSolutions [::
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ) ].

Definition study_rule6_tdc := studied shared rule6_tdc means_rule6_tdc.

Definition means_rule7_tdrc := TraceSolutions [::
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ) ].

Definition study_rule7_tdrc := studied shared rule7_tdrc means_rule7_tdrc.

Definition means_rule8_htd := TraceSolutions [::
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ) ].

Definition study_rule8_htd := studied shared rule8_htd means_rule8_htd.

Definition means_rule9_retrace := TraceSolutions [::
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ) ].

Definition study_rule9_retrace := studied shared rule9_retrace means_rule9_retrace.

Definition means_rule10_tree_backup := TraceSolutions [::
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ) ].

Definition study_rule10_tree_backup := studied shared rule10_tree_backup means_rule10_tree_backup.

Definition means_rule11_v_trace := TraceSolutions [::
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ) ].

Definition study_rule11_v_trace := studied shared rule11_v_trace means_rule11_v_trace.

Definition means_rule12_residual_gradient := TraceSolutions [::].

Definition study_rule12_residual_gradient := studied shared rule12_residual_gradient means_rule12_residual_gradient.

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

Definition witness_rule1_td_sutton_is_not_semidefinite := Direction (Integers 1 [::
  [:: 1] ]%bigZ).

Definition witness_rule1_td_sutton_is_unstable := IndefiniteLyapunov (Basis (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 1] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: -6203505539988416] ]%bigZ) (895/8192) (Integers 1 [::
  [:: 1] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ).

Definition witness_rule1_td_sutton_has_one_fixed_point := Near (Approximation (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 5] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule1_td_sutton_fixed_point_error := Near (Approximation (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 5] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule2_n_step_is_negative_definite := Congruence (Integers 1 [::
  [:: 1] ]%bigZ).

Definition witness_rule2_n_step_is_stable := Lyapunov (Basis (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 1] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 8470189255915924] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ).

Definition witness_rule2_n_step_has_one_fixed_point := Near (Approximation (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 5317 [::
  [:: -10000] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule2_n_step_fixed_point_error := Near (Approximation (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 5317 [::
  [:: -10000] ]%bigZ) (Integers 1 [::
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

Definition witness_rule3_etd_beta_is_negative_definite := Congruence (Integers 1 [::
  [:: 1] ]%bigZ).

Definition witness_rule3_etd_beta_is_stable := Lyapunov (Basis (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 1] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 5629499534213120] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ).

Definition witness_rule3_etd_beta_has_one_fixed_point := Near (Approximation (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: -5] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule3_etd_beta_fixed_point_error := Near (Approximation (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: -5] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule4_truncated_etd_is_negative_definite := Congruence (Integers 1 [::
  [:: 1] ]%bigZ).

Definition witness_rule4_truncated_etd_is_stable := Lyapunov (Basis (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 1] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 4867919482247124] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ).

Definition witness_rule4_truncated_etd_has_one_fixed_point := Near (Approximation (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 462579511 [::
  [:: -250000000] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule4_truncated_etd_fixed_point_error := Near (Approximation (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 462579511 [::
  [:: -250000000] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule5_gtd2_is_only_semidefinite := SingularCongruence (Span [:: 1]%position (Integers 1 [::
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 1] ]%bigZ) (Integers 1 [::
  [:: 1];
  [:: 0] ]%bigZ).

Definition witness_rule5_gtd2_is_stable := Lyapunov (Basis (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 8908683012892262; -703687441776640];
  [:: -703687441776640; 112589990684262] ]%bigZ) (Integers 1 [::
  [:: -2735076; -1589932];
  [:: -25438912; 10940304] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ).

Definition witness_rule5_gtd2_has_one_fixed_point := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 2 [::
  [:: -125; 10];
  [:: -10; 0] ]%bigZ) (Integers 1 [::
  [:: 0];
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule5_gtd2_fixed_point_error := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 2 [::
  [:: -125; 10];
  [:: -10; 0] ]%bigZ) (Integers 1 [::
  [:: 0];
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule6_tdc_is_not_semidefinite := Direction (Integers 1 [::
  [:: 1];
  [:: 0] ]%bigZ).

Definition witness_rule6_tdc_is_stable := Lyapunov (Basis (Span [:: 0; 1]%position (Integers 1 [::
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

Definition witness_rule6_tdc_has_one_fixed_point := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 2 [::
  [:: -125; 135];
  [:: -10; 10] ]%bigZ) (Integers 1 [::
  [:: 0];
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule6_tdc_fixed_point_error := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 2 [::
  [:: -125; 135];
  [:: -10; 10] ]%bigZ) (Integers 1 [::
  [:: 0];
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule7_tdrc_is_not_semidefinite := Direction (Integers 1 [::
  [:: 1];
  [:: 0] ]%bigZ).

Definition witness_rule7_tdrc_is_unstable := IndefiniteLyapunov (Basis (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: -7107282932111480; 5405022345858191];
  [:: 5405022345858191; -4044593814871548] ]%bigZ) (1711/65536) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1];
  [:: 0] ]%bigZ).

Definition witness_rule7_tdrc_has_one_fixed_point := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 8 [::
  [:: 175; -135];
  [:: 10; -10] ]%bigZ) (Integers 1 [::
  [:: 0];
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule7_tdrc_fixed_point_error := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 8 [::
  [:: 175; -135];
  [:: 10; -10] ]%bigZ) (Integers 1 [::
  [:: 0];
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule8_htd_is_not_semidefinite := Direction (Integers 1 [::
  [:: 1];
  [:: 0] ]%bigZ).

Definition witness_rule8_htd_is_stable := Lyapunov (Basis (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 3910263170781556; -4613950612558194];
  [:: -4613950612558194; 6852956109120232] ]%bigZ) (Integers 1 [::
  [:: -13546068; -2474609];
  [:: -9898436; 3386517] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ).

Definition witness_rule8_htd_has_one_fixed_point := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 8 [::
  [:: -95; 135];
  [:: -40; 40] ]%bigZ) (Integers 1 [::
  [:: 0];
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule8_htd_fixed_point_error := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 8 [::
  [:: -95; 135];
  [:: -40; 40] ]%bigZ) (Integers 1 [::
  [:: 0];
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule9_retrace_is_not_semidefinite := Direction (Integers 1 [::
  [:: 1] ]%bigZ).

Definition witness_rule9_retrace_is_unstable := IndefiniteLyapunov (Basis (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 1] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: -6203505539988416] ]%bigZ) (895/8192) (Integers 1 [::
  [:: 1] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ).

Definition witness_rule9_retrace_has_one_fixed_point := Near (Approximation (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 5] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule9_retrace_fixed_point_error := Near (Approximation (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 5] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule10_tree_backup_is_not_semidefinite := Direction (Integers 1 [::
  [:: 1] ]%bigZ).

Definition witness_rule10_tree_backup_is_unstable := IndefiniteLyapunov (Basis (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 1] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: -6203505539988416] ]%bigZ) (895/8192) (Integers 1 [::
  [:: 1] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ).

Definition witness_rule10_tree_backup_has_one_fixed_point := Near (Approximation (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 5] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule10_tree_backup_fixed_point_error := Near (Approximation (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 5] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule11_v_trace_is_not_semidefinite := Direction (Integers 1 [::
  [:: 1] ]%bigZ).

Definition witness_rule11_v_trace_is_unstable := IndefiniteLyapunov (Basis (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 1] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: -6203505539988416] ]%bigZ) (895/16384) (Integers 1 [::
  [:: 1] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ).

Definition witness_rule11_v_trace_has_one_fixed_point := Near (Approximation (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 10] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule11_v_trace_fixed_point_error := Near (Approximation (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 10] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule12_residual_gradient_is_negative_definite := Congruence (Integers 1 [::
  [:: 1] ]%bigZ).

Definition witness_rule12_residual_gradient_is_stable := Lyapunov (Basis (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 1] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 1 [::
  [:: 6622940628486024] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ) (Integers 1 [::
  [:: 1] ]%bigZ).

Definition witness_rule12_residual_gradient_has_one_fixed_point := Near (Approximation (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 17 [::
  [:: -50] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule12_residual_gradient_fixed_point_error := Near (Approximation (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Span [:: 0]%position (Integers 1 [::
  [:: 1] ]%bigZ)) (Integers 17 [::
  [:: -50] ]%bigZ) (Integers 1 [::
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

(* td-sutton: C is not negative semidefinite *)
Theorem rule1_td_sutton_is_not_semidefinite : holds model (OfMethod rule1_td_sutton NotSemidefinite).
Proof. by_method solutions shared means_rule1_td_sutton study_rule1_td_sutton witness_rule1_td_sutton_is_not_semidefinite. Qed.

(* td-sutton: the mean update is unstable: an eigenvalue of C on W has a positive real part, and with small steps
   some two runs of the mean iteration separate geometrically *)
Theorem rule1_td_sutton_is_unstable : holds model (OfMethod rule1_td_sutton Unstable).
Proof. by_method solutions shared means_rule1_td_sutton study_rule1_td_sutton witness_rule1_td_sutton_is_unstable. Qed.

(* td-sutton: there is exactly one fixed point, (0) *)
Theorem rule1_td_sutton_has_one_fixed_point : holds model (OfMethod rule1_td_sutton (OneFixedPoint [:: Exactly 0])).
Proof. by_method solutions shared means_rule1_td_sutton study_rule1_td_sutton witness_rule1_td_sutton_has_one_fixed_point. Qed.

(* td-sutton: the weighted squared error of the values at the fixed point of least norm is 0 *)
Theorem rule1_td_sutton_fixed_point_error : holds model (OfMethod rule1_td_sutton (FixedPointError (Exactly 0))).
Proof. by_method solutions shared means_rule1_td_sutton study_rule1_td_sutton witness_rule1_td_sutton_fixed_point_error. Qed.

(* n-step: C is negative definite *)
Theorem rule2_n_step_is_negative_definite : holds model (OfMethod rule2_n_step NegativeDefinite).
Proof. by_method solutions shared means_rule2_n_step study_rule2_n_step witness_rule2_n_step_is_negative_definite. Qed.

(* n-step: the mean update is stable: every eigenvalue of C on W has a negative real part, and with small steps
   the mean iteration converges from every start *)
Theorem rule2_n_step_is_stable : holds model (OfMethod rule2_n_step Stable).
Proof. by_method solutions shared means_rule2_n_step study_rule2_n_step witness_rule2_n_step_is_stable. Qed.

(* n-step: there is exactly one fixed point, (0) *)
Theorem rule2_n_step_has_one_fixed_point : holds model (OfMethod rule2_n_step (OneFixedPoint [:: Exactly 0])).
Proof. by_method solutions shared means_rule2_n_step study_rule2_n_step witness_rule2_n_step_has_one_fixed_point. Qed.

(* n-step: the weighted squared error of the values at the fixed point of least norm is 0 *)
Theorem rule2_n_step_fixed_point_error : holds model (OfMethod rule2_n_step (FixedPointError (Exactly 0))).
Proof. by_method solutions shared means_rule2_n_step study_rule2_n_step witness_rule2_n_step_fixed_point_error. Qed.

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

(* etd-beta: C is negative definite *)
Theorem rule3_etd_beta_is_negative_definite : holds model (OfMethod rule3_etd_beta NegativeDefinite).
Proof. by_method solutions shared means_rule3_etd_beta study_rule3_etd_beta witness_rule3_etd_beta_is_negative_definite. Qed.

(* etd-beta: the mean update is stable: every eigenvalue of C on W has a negative real part, and with small steps
   the mean iteration converges from every start *)
Theorem rule3_etd_beta_is_stable : holds model (OfMethod rule3_etd_beta Stable).
Proof. by_method solutions shared means_rule3_etd_beta study_rule3_etd_beta witness_rule3_etd_beta_is_stable. Qed.

(* etd-beta: there is exactly one fixed point, (0) *)
Theorem rule3_etd_beta_has_one_fixed_point : holds model (OfMethod rule3_etd_beta (OneFixedPoint [:: Exactly 0])).
Proof. by_method solutions shared means_rule3_etd_beta study_rule3_etd_beta witness_rule3_etd_beta_has_one_fixed_point. Qed.

(* etd-beta: the weighted squared error of the values at the fixed point of least norm is 0 *)
Theorem rule3_etd_beta_fixed_point_error : holds model (OfMethod rule3_etd_beta (FixedPointError (Exactly 0))).
Proof. by_method solutions shared means_rule3_etd_beta study_rule3_etd_beta witness_rule3_etd_beta_fixed_point_error. Qed.

(* truncated-etd: C is negative definite *)
Theorem rule4_truncated_etd_is_negative_definite : holds model (OfMethod rule4_truncated_etd NegativeDefinite).
Proof. by_method solutions shared means_rule4_truncated_etd study_rule4_truncated_etd witness_rule4_truncated_etd_is_negative_definite. Qed.

(* truncated-etd: the mean update is stable: every eigenvalue of C on W has a negative real part, and with small
   steps the mean iteration converges from every start *)
Theorem rule4_truncated_etd_is_stable : holds model (OfMethod rule4_truncated_etd Stable).
Proof. by_method solutions shared means_rule4_truncated_etd study_rule4_truncated_etd witness_rule4_truncated_etd_is_stable. Qed.

(* truncated-etd: there is exactly one fixed point, (0) *)
Theorem rule4_truncated_etd_has_one_fixed_point : holds model (OfMethod rule4_truncated_etd (OneFixedPoint [:: Exactly 0])).
Proof. by_method solutions shared means_rule4_truncated_etd study_rule4_truncated_etd witness_rule4_truncated_etd_has_one_fixed_point. Qed.

(* truncated-etd: the weighted squared error of the values at the fixed point of least norm is 0 *)
Theorem rule4_truncated_etd_fixed_point_error : holds model (OfMethod rule4_truncated_etd (FixedPointError (Exactly 0))).
Proof. by_method solutions shared means_rule4_truncated_etd study_rule4_truncated_etd witness_rule4_truncated_etd_fixed_point_error. Qed.

(* gtd2: C is negative semidefinite, and not definite *)
Theorem rule5_gtd2_is_only_semidefinite : holds model (OfMethod rule5_gtd2 OnlySemidefinite).
Proof. by_method solutions shared means_rule5_gtd2 study_rule5_gtd2 witness_rule5_gtd2_is_only_semidefinite. Qed.

(* gtd2: the mean update is stable: every eigenvalue of C on W has a negative real part, and with small steps the
   mean iteration converges from every start *)
Theorem rule5_gtd2_is_stable : holds model (OfMethod rule5_gtd2 Stable).
Proof. by_method solutions shared means_rule5_gtd2 study_rule5_gtd2 witness_rule5_gtd2_is_stable. Qed.

(* gtd2: there is exactly one fixed point, (0, 0) *)
Theorem rule5_gtd2_has_one_fixed_point : holds model (OfMethod rule5_gtd2 (OneFixedPoint [:: Exactly 0; Exactly 0])).
Proof. by_method solutions shared means_rule5_gtd2 study_rule5_gtd2 witness_rule5_gtd2_has_one_fixed_point. Qed.

(* gtd2: the weighted squared error of the values at the fixed point of least norm is 0 *)
Theorem rule5_gtd2_fixed_point_error : holds model (OfMethod rule5_gtd2 (FixedPointError (Exactly 0))).
Proof. by_method solutions shared means_rule5_gtd2 study_rule5_gtd2 witness_rule5_gtd2_fixed_point_error. Qed.

(* tdc: C is not negative semidefinite *)
Theorem rule6_tdc_is_not_semidefinite : holds model (OfMethod rule6_tdc NotSemidefinite).
Proof. by_method solutions shared means_rule6_tdc study_rule6_tdc witness_rule6_tdc_is_not_semidefinite. Qed.

(* tdc: the mean update is stable: every eigenvalue of C on W has a negative real part, and with small steps the
   mean iteration converges from every start *)
Theorem rule6_tdc_is_stable : holds model (OfMethod rule6_tdc Stable).
Proof. by_method solutions shared means_rule6_tdc study_rule6_tdc witness_rule6_tdc_is_stable. Qed.

(* tdc: there is exactly one fixed point, (0, 0) *)
Theorem rule6_tdc_has_one_fixed_point : holds model (OfMethod rule6_tdc (OneFixedPoint [:: Exactly 0; Exactly 0])).
Proof. by_method solutions shared means_rule6_tdc study_rule6_tdc witness_rule6_tdc_has_one_fixed_point. Qed.

(* tdc: the weighted squared error of the values at the fixed point of least norm is 0 *)
Theorem rule6_tdc_fixed_point_error : holds model (OfMethod rule6_tdc (FixedPointError (Exactly 0))).
Proof. by_method solutions shared means_rule6_tdc study_rule6_tdc witness_rule6_tdc_fixed_point_error. Qed.

(* tdrc: C is not negative semidefinite *)
Theorem rule7_tdrc_is_not_semidefinite : holds model (OfMethod rule7_tdrc NotSemidefinite).
Proof. by_method solutions shared means_rule7_tdrc study_rule7_tdrc witness_rule7_tdrc_is_not_semidefinite. Qed.

(* tdrc: the mean update is unstable: an eigenvalue of C on W has a positive real part, and with small steps some
   two runs of the mean iteration separate geometrically *)
Theorem rule7_tdrc_is_unstable : holds model (OfMethod rule7_tdrc Unstable).
Proof. by_method solutions shared means_rule7_tdrc study_rule7_tdrc witness_rule7_tdrc_is_unstable. Qed.

(* tdrc: there is exactly one fixed point, (0, 0) *)
Theorem rule7_tdrc_has_one_fixed_point : holds model (OfMethod rule7_tdrc (OneFixedPoint [:: Exactly 0; Exactly 0])).
Proof. by_method solutions shared means_rule7_tdrc study_rule7_tdrc witness_rule7_tdrc_has_one_fixed_point. Qed.

(* tdrc: the weighted squared error of the values at the fixed point of least norm is 0 *)
Theorem rule7_tdrc_fixed_point_error : holds model (OfMethod rule7_tdrc (FixedPointError (Exactly 0))).
Proof. by_method solutions shared means_rule7_tdrc study_rule7_tdrc witness_rule7_tdrc_fixed_point_error. Qed.

(* htd: C is not negative semidefinite *)
Theorem rule8_htd_is_not_semidefinite : holds model (OfMethod rule8_htd NotSemidefinite).
Proof. by_method solutions shared means_rule8_htd study_rule8_htd witness_rule8_htd_is_not_semidefinite. Qed.

(* htd: the mean update is stable: every eigenvalue of C on W has a negative real part, and with small steps the
   mean iteration converges from every start *)
Theorem rule8_htd_is_stable : holds model (OfMethod rule8_htd Stable).
Proof. by_method solutions shared means_rule8_htd study_rule8_htd witness_rule8_htd_is_stable. Qed.

(* htd: there is exactly one fixed point, (0, 0) *)
Theorem rule8_htd_has_one_fixed_point : holds model (OfMethod rule8_htd (OneFixedPoint [:: Exactly 0; Exactly 0])).
Proof. by_method solutions shared means_rule8_htd study_rule8_htd witness_rule8_htd_has_one_fixed_point. Qed.

(* htd: the weighted squared error of the values at the fixed point of least norm is 0 *)
Theorem rule8_htd_fixed_point_error : holds model (OfMethod rule8_htd (FixedPointError (Exactly 0))).
Proof. by_method solutions shared means_rule8_htd study_rule8_htd witness_rule8_htd_fixed_point_error. Qed.

(* retrace: C is not negative semidefinite *)
Theorem rule9_retrace_is_not_semidefinite : holds model (OfMethod rule9_retrace NotSemidefinite).
Proof. by_method solutions shared means_rule9_retrace study_rule9_retrace witness_rule9_retrace_is_not_semidefinite. Qed.

(* retrace: the mean update is unstable: an eigenvalue of C on W has a positive real part, and with small steps
   some two runs of the mean iteration separate geometrically *)
Theorem rule9_retrace_is_unstable : holds model (OfMethod rule9_retrace Unstable).
Proof. by_method solutions shared means_rule9_retrace study_rule9_retrace witness_rule9_retrace_is_unstable. Qed.

(* retrace: there is exactly one fixed point, (0) *)
Theorem rule9_retrace_has_one_fixed_point : holds model (OfMethod rule9_retrace (OneFixedPoint [:: Exactly 0])).
Proof. by_method solutions shared means_rule9_retrace study_rule9_retrace witness_rule9_retrace_has_one_fixed_point. Qed.

(* retrace: the weighted squared error of the values at the fixed point of least norm is 0 *)
Theorem rule9_retrace_fixed_point_error : holds model (OfMethod rule9_retrace (FixedPointError (Exactly 0))).
Proof. by_method solutions shared means_rule9_retrace study_rule9_retrace witness_rule9_retrace_fixed_point_error. Qed.

(* tree-backup: C is not negative semidefinite *)
Theorem rule10_tree_backup_is_not_semidefinite : holds model (OfMethod rule10_tree_backup NotSemidefinite).
Proof. by_method solutions shared means_rule10_tree_backup study_rule10_tree_backup witness_rule10_tree_backup_is_not_semidefinite. Qed.

(* tree-backup: the mean update is unstable: an eigenvalue of C on W has a positive real part, and with small
   steps some two runs of the mean iteration separate geometrically *)
Theorem rule10_tree_backup_is_unstable : holds model (OfMethod rule10_tree_backup Unstable).
Proof. by_method solutions shared means_rule10_tree_backup study_rule10_tree_backup witness_rule10_tree_backup_is_unstable. Qed.

(* tree-backup: there is exactly one fixed point, (0) *)
Theorem rule10_tree_backup_has_one_fixed_point : holds model (OfMethod rule10_tree_backup (OneFixedPoint [:: Exactly 0])).
Proof. by_method solutions shared means_rule10_tree_backup study_rule10_tree_backup witness_rule10_tree_backup_has_one_fixed_point. Qed.

(* tree-backup: the weighted squared error of the values at the fixed point of least norm is 0 *)
Theorem rule10_tree_backup_fixed_point_error : holds model (OfMethod rule10_tree_backup (FixedPointError (Exactly 0))).
Proof. by_method solutions shared means_rule10_tree_backup study_rule10_tree_backup witness_rule10_tree_backup_fixed_point_error. Qed.

(* v-trace: C is not negative semidefinite *)
Theorem rule11_v_trace_is_not_semidefinite : holds model (OfMethod rule11_v_trace NotSemidefinite).
Proof. by_method solutions shared means_rule11_v_trace study_rule11_v_trace witness_rule11_v_trace_is_not_semidefinite. Qed.

(* v-trace: the mean update is unstable: an eigenvalue of C on W has a positive real part, and with small steps
   some two runs of the mean iteration separate geometrically *)
Theorem rule11_v_trace_is_unstable : holds model (OfMethod rule11_v_trace Unstable).
Proof. by_method solutions shared means_rule11_v_trace study_rule11_v_trace witness_rule11_v_trace_is_unstable. Qed.

(* v-trace: there is exactly one fixed point, (0) *)
Theorem rule11_v_trace_has_one_fixed_point : holds model (OfMethod rule11_v_trace (OneFixedPoint [:: Exactly 0])).
Proof. by_method solutions shared means_rule11_v_trace study_rule11_v_trace witness_rule11_v_trace_has_one_fixed_point. Qed.

(* v-trace: the weighted squared error of the values at the fixed point of least norm is 0 *)
Theorem rule11_v_trace_fixed_point_error : holds model (OfMethod rule11_v_trace (FixedPointError (Exactly 0))).
Proof. by_method solutions shared means_rule11_v_trace study_rule11_v_trace witness_rule11_v_trace_fixed_point_error. Qed.

(* residual-gradient: C is negative definite *)
Theorem rule12_residual_gradient_is_negative_definite : holds model (OfMethod rule12_residual_gradient NegativeDefinite).
Proof. by_method solutions shared means_rule12_residual_gradient study_rule12_residual_gradient witness_rule12_residual_gradient_is_negative_definite. Qed.

(* residual-gradient: the mean update is stable: every eigenvalue of C on W has a negative real part, and with
   small steps the mean iteration converges from every start *)
Theorem rule12_residual_gradient_is_stable : holds model (OfMethod rule12_residual_gradient Stable).
Proof. by_method solutions shared means_rule12_residual_gradient study_rule12_residual_gradient witness_rule12_residual_gradient_is_stable. Qed.

(* residual-gradient: there is exactly one fixed point, (0) *)
Theorem rule12_residual_gradient_has_one_fixed_point : holds model (OfMethod rule12_residual_gradient (OneFixedPoint [:: Exactly 0])).
Proof. by_method solutions shared means_rule12_residual_gradient study_rule12_residual_gradient witness_rule12_residual_gradient_has_one_fixed_point. Qed.

(* residual-gradient: the weighted squared error of the values at the fixed point of least norm is 0 *)
Theorem rule12_residual_gradient_fixed_point_error : holds model (OfMethod rule12_residual_gradient (FixedPointError (Exactly 0))).
Proof. by_method solutions shared means_rule12_residual_gradient study_rule12_residual_gradient witness_rule12_residual_gradient_fixed_point_error. Qed.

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
