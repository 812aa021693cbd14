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
Definition rule1_td_sutton := Linear (Rule "td-sutton"%label [:: Vector] [::
  Trace (Times NextDiscount (Times NextLambda Ratio)) (Const 1) [::
    Term (Const 1) Now Features ] ] [::
  Add 0 (Term Reward (New 0) Ones);
  AddTerm 0 (Term (Const (-1)) (New 0) Ones) Features 0;
  AddTerm 0 (Term NextDiscount (New 0) Ones) ExpectedNextFeatures 0 ]).

(* Rule label [:: weights] [:: traces] [:: increments] *)
Definition rule2_n_step := Linear (Rule "n-step"%label [:: Vector] [::
  Trace (Const 1) (Const 0) [::
    Term (Const 1) Now Features ];
  Trace (Const 1) (Const 0) [::
    Term (Const 1) Now Features;
    Term (Const 1) (Old (Times NextDiscount Ratio) 0) Ones ];
  Trace (Const 1) (Const 0) [::
    Term (Const 1) Now Features;
    Term (Const 1) (Old (Times NextDiscount Ratio) 1) Ones ];
  Trace (Const 1) (Const 0) [::
    Term (Const 1) Now Features;
    Term (Const 1) (Old (Times NextDiscount Ratio) 2) Ones ] ] [::
  Add 0 (Term Reward (New 3) Ones);
  AddTerm 0 (Term (Const (-1)) (New 3) Ones) Features 0;
  AddTerm 0 (Term NextDiscount (New 3) Ones) ExpectedNextFeatures 0 ]).

(* Rule label [:: weights] [:: traces] [:: increments] *)
Definition rule3_etd_beta := Linear (Rule "etd-beta"%label [:: Vector] [::
  Trace (Plus (Times (Const (-1/2)) (Times (Equal NextDiscount (Const 0)) Ratio)) (Times (Const (1/2)) Ratio)) (Const 1) [::
    Term Interest Now Ones ];
  Trace (Times NextDiscount (Times NextLambda Ratio)) (Const 1) [::
    Term (Plus (Const 1) (Times (Const (-1)) Lambda)) (New 0) Features;
    Term (Times Interest Lambda) Now Features ] ] [::
  Add 0 (Term Reward (New 1) Ones);
  AddTerm 0 (Term (Const (-1)) (New 1) Ones) Features 0;
  AddTerm 0 (Term (Times NextDiscount Ratio) (New 1) Ones) NextFeatures 0 ]).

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
  Trace (Times NextDiscount (Times NextLambda Ratio)) (Const 1) [::
    Term (Plus (Const 1) (Times (Const (-1)) Lambda)) (New 8) Features;
    Term (Times Interest Lambda) Now Features ] ] [::
  Add 0 (Term Reward (New 9) Ones);
  AddTerm 0 (Term (Const (-1)) (New 9) Ones) Features 0;
  AddTerm 0 (Term (Times NextDiscount Ratio) (New 9) Ones) NextFeatures 0 ]).

(* Rule label [:: weights] [:: traces] [:: increments] *)
Definition rule5_gtd2 := Linear (Rule "gtd2"%label [:: Vector; Vector] [::
  Trace (Times NextDiscount (Times NextLambda Ratio)) (Const 1) [::
    Term (Const 1) Now Features ] ] [::
  AddTerm 0 (Term (Const 1) Now Features) Features 1;
  AddVector 0 ExpectedNextFeatures (Term (Plus (Times (Const (-1)) NextDiscount) (Times NextDiscount NextLambda)) (New 0) Ones) 1;
  Add 1 (Term Reward (New 0) Ones);
  AddTerm 1 (Term (Const (-1)) (New 0) Ones) Features 0;
  AddTerm 1 (Term (Const (-1)) Now Features) Features 1;
  AddTerm 1 (Term NextDiscount (New 0) Ones) ExpectedNextFeatures 0 ]).

(* Rule label [:: weights] [:: traces] [:: increments] *)
Definition rule6_tdc := Linear (Rule "tdc"%label [:: Vector; Vector] [::
  Trace (Times NextDiscount (Times NextLambda Ratio)) (Const 1) [::
    Term (Const 1) Now Features ] ] [::
  Add 0 (Term Reward (New 0) Ones);
  AddTerm 0 (Term (Const (-1)) (New 0) Ones) Features 0;
  AddTerm 0 (Term NextDiscount (New 0) Ones) ExpectedNextFeatures 0;
  AddVector 0 ExpectedNextFeatures (Term (Plus (Times (Const (-1)) NextDiscount) (Times NextDiscount NextLambda)) (New 0) Ones) 1;
  Add 1 (Term Reward (New 0) Ones);
  AddTerm 1 (Term (Const (-1)) (New 0) Ones) Features 0;
  AddTerm 1 (Term (Const (-1)) Now Features) Features 1;
  AddTerm 1 (Term NextDiscount (New 0) Ones) ExpectedNextFeatures 0 ]).

(* Rule label [:: weights] [:: traces] [:: increments] *)
Definition rule7_tdrc := Linear (Rule "tdrc"%label [:: Vector; Vector] [::
  Trace (Times NextDiscount (Times NextLambda Ratio)) (Const 1) [::
    Term (Const 1) Now Features ] ] [::
  Add 0 (Term Reward (New 0) Ones);
  AddTerm 0 (Term (Const (-1)) (New 0) Ones) Features 0;
  AddTerm 0 (Term NextDiscount (New 0) Ones) ExpectedNextFeatures 0;
  AddVector 0 ExpectedNextFeatures (Term (Plus (Times (Const (-1)) NextDiscount) (Times NextDiscount NextLambda)) (New 0) Ones) 1;
  Add 1 (Term Reward (New 0) Ones);
  AddTerm 1 (Term (Const (-1)) (New 0) Ones) Features 0;
  AddTerm 1 (Term (Const (-1)) Now Features) Features 1;
  AddTerm 1 (Term NextDiscount (New 0) Ones) ExpectedNextFeatures 0;
  AddWeight 1 (Term (Const (-1)) Now Ones) 1 ]).

(* Rule label [:: weights] [:: traces] [:: increments] *)
Definition rule8_htd := Linear (Rule "htd"%label [:: Vector; Vector] [::
  Trace (Times NextDiscount (Times NextLambda Ratio)) (Const 1) [::
    Term (Const 1) Now Features ];
  Trace (Times NextDiscount NextLambda) (Const 1) [::
    Term (Const 1) Now Features ] ] [::
  Add 0 (Term Reward (New 0) Ones);
  AddTerm 0 (Term (Const (-1)) (New 0) Ones) Features 0;
  AddTerm 0 (Term NextDiscount (New 0) Ones) ExpectedNextFeatures 0;
  AddVector 0 ExpectedNextFeatures (Term (Times (Const (-1)) NextDiscount) (New 0) Ones) 1;
  AddVector 0 Features (Term (Const (-1)) (New 1) Ones) 1;
  AddVector 0 Features (Term (Const 1) (New 0) Ones) 1;
  AddVector 0 NextFeatures (Term NextDiscount (New 1) Ones) 1;
  Add 1 (Term Reward (New 0) Ones);
  AddTerm 1 (Term (Const (-1)) (New 0) Ones) Features 0;
  AddTerm 1 (Term NextDiscount (New 0) Ones) ExpectedNextFeatures 0;
  AddVector 1 Features (Term (Const (-1)) (New 1) Ones) 1;
  AddVector 1 NextFeatures (Term NextDiscount (New 1) Ones) 1 ]).

(* Rule label [:: weights] [:: traces] [:: increments] *)
Definition rule9_retrace := Linear (Rule "retrace"%label [:: Vector] [::
  Trace (Times (Min Ratio (Const 1)) (Times NextDiscount NextLambda)) (Const 1) [::
    Term (Const 1) Now Features ] ] [::
  Add 0 (Term Reward (New 0) Ones);
  AddTerm 0 (Term (Const (-1)) (New 0) Ones) Features 0;
  AddTerm 0 (Term NextDiscount (New 0) Ones) ExpectedNextFeatures 0 ]).

(* Rule label [:: weights] [:: traces] [:: increments] *)
Definition rule10_tree_backup := Linear (Rule "tree-backup"%label [:: Vector] [::
  Trace (Times NextDiscount (Times NextLambda TargetProbability)) (Const 1) [::
    Term (Const 1) Now Features ] ] [::
  Add 0 (Term Reward (New 0) Ones);
  AddTerm 0 (Term (Const (-1)) (New 0) Ones) Features 0;
  AddTerm 0 (Term NextDiscount (New 0) Ones) ExpectedNextFeatures 0 ]).

(* Rule label [:: weights] [:: traces] [:: increments] *)
Definition rule11_v_trace := Linear (Rule "v-trace"%label [:: Vector] [::
  Trace (Times (Min Ratio (Const 1)) (Times NextDiscount NextLambda)) (Const 1) [::
    Term (Const 1) Now Features ] ] [::
  Add 0 (Term Reward (New 0) Ones);
  AddTerm 0 (Term (Const (-1)) (New 0) Ones) Features 0;
  AddTerm 0 (Term (Times (Min Ratio (Const 1)) NextDiscount) (New 0) Ones) NextFeatures 0 ]).

(* Rule label [:: weights] [:: traces] [:: increments] *)
Definition rule12_residual_gradient := Linear (Rule "residual-gradient"%label [:: Vector] [::] [::
  Add 0 (Term Reward Now Features);
  Add 0 (Term (Times (Const (-1)) (Times NextDiscount Reward)) Now ExpectedNextFeatures);
  AddTerm 0 (Term (Const (-1)) Now Features) Features 0;
  AddTerm 0 (Term NextDiscount Now ExpectedNextFeatures) Features 0;
  AddTerm 0 (Term NextDiscount Now Features) ExpectedNextFeatures 0;
  AddTerm 0 (Term (Times (Const (-1)) (Times NextDiscount NextDiscount)) Now ExpectedNextFeatures) ExpectedNextFeatures 0 ]).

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

Definition means_rule1_td_sutton := TraceSolutions [::
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 7007 [::
    [:: 495; 198];
    [:: 1980; 792];
    [:: 0; 0];
    [:: 3258; 7200] ]%bigZ) ].

Definition study_rule1_td_sutton := studied shared rule1_td_sutton means_rule1_td_sutton.

Definition means_rule2_n_step := TraceSolutions [::
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ) ].

Definition study_rule2_n_step := studied shared rule2_n_step means_rule2_n_step.

Definition means_ETD := FollowOnSolution (Integers 287 [::
  [:: 68];
  [:: 190];
  [:: 82];
  [:: 2530] ]%bigZ).

Definition study_ETD := studied shared ETD means_ETD.

Definition means_rule3_etd_beta := TraceSolutions [::
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 21 [::
    [:: 1];
    [:: 4];
    [:: 0];
    [:: 16] ]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 14014 [::
    [:: 1023; 396];
    [:: 4092; 1584];
    [:: 0; 0];
    [:: 10992; 28596] ]%bigZ) ].

Definition study_rule3_etd_beta := studied shared rule3_etd_beta means_rule3_etd_beta.

Definition means_rule4_truncated_etd := TraceSolutions [::
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 1 [::]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 547421875000000000 [::
    [:: 41218556644783287; 15468750000000000];
    [:: 164874226579133148; 61875000000000000];
    [:: 0; 0];
    [:: 1305423618704994852; 3774445333484486508] ]%bigZ) ].

Definition study_rule4_truncated_etd := studied shared rule4_truncated_etd means_rule4_truncated_etd.

Definition means_rule5_gtd2 := TraceSolutions [::
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 7007 [::
    [:: 495; 198];
    [:: 1980; 792];
    [:: 0; 0];
    [:: 3258; 7200] ]%bigZ) ].

Definition study_rule5_gtd2 := studied shared rule5_gtd2 means_rule5_gtd2.

Definition means_rule6_tdc := TraceSolutions [::
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 7007 [::
    [:: 495; 198];
    [:: 1980; 792];
    [:: 0; 0];
    [:: 3258; 7200] ]%bigZ) ].

Definition study_rule6_tdc := studied shared rule6_tdc means_rule6_tdc.

Definition means_rule7_tdrc := TraceSolutions [::
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 7007 [::
    [:: 495; 198];
    [:: 1980; 792];
    [:: 0; 0];
    [:: 3258; 7200] ]%bigZ) ].

Definition study_rule7_tdrc := studied shared rule7_tdrc means_rule7_tdrc.

Definition means_rule8_htd := TraceSolutions [::
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 7007 [::
    [:: 495; 198];
    [:: 1980; 792];
    [:: 0; 0];
    [:: 3258; 7200] ]%bigZ);
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 3311 [::
    [:: 519; 402];
    [:: 1038; 804];
    [:: 576; 1332];
    [:: 576; 1332] ]%bigZ) ].

Definition study_rule8_htd := studied shared rule8_htd means_rule8_htd.

Definition means_rule9_retrace := TraceSolutions [::
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 19747 [::
    [:: 1395; 558];
    [:: 4650; 1860];
    [:: 0; 0];
    [:: 2988; 7092] ]%bigZ) ].

Definition study_rule9_retrace := studied shared rule9_retrace means_rule9_retrace.

Definition means_rule10_tree_backup := TraceSolutions [::
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 21049 [::
    [:: 465; 186];
    [:: 3720; 1488];
    [:: 0; 0];
    [:: 2826; 7416] ]%bigZ) ].

Definition study_rule10_tree_backup := studied shared rule10_tree_backup means_rule10_tree_backup.

Definition means_rule11_v_trace := TraceSolutions [::
  TraceSolution (Integers 1 [::
    [:: 1];
    [:: 1];
    [:: 1];
    [:: 1] ]%bigZ) (Integers 19747 [::
    [:: 1395; 558];
    [:: 4650; 1860];
    [:: 0; 0];
    [:: 2988; 7092] ]%bigZ) ].

Definition study_rule11_v_trace := studied shared rule11_v_trace means_rule11_v_trace.

Definition means_rule12_residual_gradient := TraceSolutions [::].

Definition study_rule12_residual_gradient := studied shared rule12_residual_gradient means_rule12_residual_gradient.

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

Definition witness_rule1_td_sutton_is_not_semidefinite := Direction (Integers 1 [::
  [:: 0];
  [:: 1] ]%bigZ).

Definition witness_rule1_td_sutton_is_stable := Lyapunov (Basis (Span [:: 0; 1]%position (Integers 1 [::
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

Definition witness_rule1_td_sutton_has_one_fixed_point := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 934 [::
  [:: 1295; -6104];
  [:: 9142; -25403] ]%bigZ) (Integers 467 [::
  [:: -6832];
  [:: -27036] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule1_td_sutton_fixed_point_error := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 934 [::
  [:: 1295; -6104];
  [:: 9142; -25403] ]%bigZ) (Integers 467 [::
  [:: -6832];
  [:: -27036] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule2_n_step_is_negative_definite := Congruence (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ).

Definition witness_rule2_n_step_is_stable := Lyapunov (Basis (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 2917513865713392; -867913021260984];
  [:: -867913021260984; 5356042609547256] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ).

Definition witness_rule2_n_step_has_one_fixed_point := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 2147483648 [::
  [:: -1262261750; -2006787214];
  [:: 1859548118; -3467462697] ]%bigZ) (Integers 435443634511 [::
  [:: -2629788731840];
  [:: -2396594061090] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule2_n_step_fixed_point_error := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 2147483648 [::
  [:: -1262261750; -2006787214];
  [:: 1859548118; -3467462697] ]%bigZ) (Integers 435443634511 [::
  [:: -2629788731840];
  [:: -2396594061090] ]%bigZ) (Integers 1 [::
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

Definition witness_rule3_etd_beta_is_negative_definite := Congruence (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ).

Definition witness_rule3_etd_beta_is_stable := Lyapunov (Basis (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 2677654689111204; -1480283621969414];
  [:: -1480283621969414; 4959656995889556] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ).

Definition witness_rule3_etd_beta_has_one_fixed_point := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 32818 [::
  [:: -27246; -4644];
  [:: 31698; -70557] ]%bigZ) (Integers 114863 [::
  [:: -216658];
  [:: -1008853] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule3_etd_beta_fixed_point_error := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 32818 [::
  [:: -27246; -4644];
  [:: 31698; -70557] ]%bigZ) (Integers 114863 [::
  [:: -216658];
  [:: -1008853] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule4_truncated_etd_is_negative_definite := Congruence (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ).

Definition witness_rule4_truncated_etd_is_stable := Lyapunov (Basis (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 8742854605025232; -2678190471784900];
  [:: -2678190471784900; 3321998727849032] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ).

Definition witness_rule4_truncated_etd_has_one_fixed_point := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 4294967296 [::
  [:: -3986479266; 1094901871];
  [:: 1703898395; -1701285040] ]%bigZ) (Integers 140404404136965055698924429846580 [::
  [:: -96180855071332957262101202331644];
  [:: -588778046324579984509659855265119] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule4_truncated_etd_fixed_point_error := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 4294967296 [::
  [:: -3986479266; 1094901871];
  [:: 1703898395; -1701285040] ]%bigZ) (Integers 140404404136965055698924429846580 [::
  [:: -96180855071332957262101202331644];
  [:: -588778046324579984509659855265119] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule5_gtd2_is_only_semidefinite := SingularCongruence (Span [:: 2; 3]%position (Integers 1 [::
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1];
  [:: 0];
  [:: 0];
  [:: 0] ]%bigZ).

Definition witness_rule5_gtd2_is_stable := Lyapunov (Basis (Span [:: 0; 1; 2; 3]%position (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 498181202612544; 1910656309140948; -6799567768210; 30692333370968];
  [:: 1910656309140948; 7546438184621552; -42948727739312; 119149916956900];
  [:: -6799567768210; -42948727739312; 8334615905958; -3536865686464];
  [:: 30692333370968; 119149916956900; -3536865686464; 4645538230666] ]%bigZ) (Integers 1 [::
  [:: -761681856; -35695632; 42793256; -41229852];
  [:: 186434640; -19566576; 8615832; -10159513];
  [:: 676492288; 791029632; 945886144; 153816672];
  [:: 779151872; 1874132224; -254962624; -223795200] ]%bigZ) (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ).

Definition witness_rule5_gtd2_has_one_fixed_point := Near (Approximation (Span [:: 0; 1; 2; 3]%position (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Span [:: 0; 1; 2; 3]%position (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Integers 872356 [::
  [:: -97149661; -379221332; 1209530; -5701136];
  [:: -379221332; -1495932326; 8538628; -23726402];
  [:: -1209530; -8538628; 0; 0];
  [:: 5701136; 23726402; 0; 0] ]%bigZ) (Integers 467 [::
  [:: -6832];
  [:: -27036];
  [:: 0];
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule5_gtd2_fixed_point_error := Near (Approximation (Span [:: 0; 1; 2; 3]%position (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Span [:: 0; 1; 2; 3]%position (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Integers 872356 [::
  [:: -97149661; -379221332; 1209530; -5701136];
  [:: -379221332; -1495932326; 8538628; -23726402];
  [:: -1209530; -8538628; 0; 0];
  [:: 5701136; 23726402; 0; 0] ]%bigZ) (Integers 467 [::
  [:: -6832];
  [:: -27036];
  [:: 0];
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule6_tdc_is_not_semidefinite := Direction (Integers 1 [::
  [:: 0];
  [:: 1];
  [:: 0];
  [:: 0] ]%bigZ).

Definition witness_rule6_tdc_is_stable := Lyapunov (Basis (Span [:: 0; 1; 2; 3]%position (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 485944843359480; 1886948123756230; -492191681887582; -1857791666658117];
  [:: 1886948123756230; 7445140570431484; -1929975147750838; -7325621603017178];
  [:: -492191681887582; -1929975147750838; 505626177928012; 1897651402150392];
  [:: -1857791666658117; -7325621603017178; 1897651402150392; 7211633287670298] ]%bigZ) (Integers 1 [::
  [:: 3601429504; -7801685888; -6294356352; -270624408];
  [:: 12299529472; -576438880; 1018831744; -66346394];
  [:: 5908133888; -14360670592; 1461130240; 276342268];
  [:: 11869170560; 1192063168; -981862464; 65286989] ]%bigZ) (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ).

Definition witness_rule6_tdc_has_one_fixed_point := Near (Approximation (Span [:: 0; 1; 2; 3]%position (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Span [:: 0; 1; 2; 3]%position (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Integers 872356 [::
  [:: -97149661; -379221332; 98359191; 373520196];
  [:: -379221332; -1495932326; 387759960; 1472205924];
  [:: -1209530; -8538628; 1209530; 8538628];
  [:: 5701136; 23726402; -5701136; -23726402] ]%bigZ) (Integers 467 [::
  [:: -6832];
  [:: -27036];
  [:: 0];
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule6_tdc_fixed_point_error := Near (Approximation (Span [:: 0; 1; 2; 3]%position (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Span [:: 0; 1; 2; 3]%position (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Integers 872356 [::
  [:: -97149661; -379221332; 98359191; 373520196];
  [:: -379221332; -1495932326; 387759960; 1472205924];
  [:: -1209530; -8538628; 1209530; 8538628];
  [:: 5701136; 23726402; -5701136; -23726402] ]%bigZ) (Integers 467 [::
  [:: -6832];
  [:: -27036];
  [:: 0];
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule7_tdrc_is_not_semidefinite := Direction (Integers 1 [::
  [:: 0];
  [:: 1];
  [:: 0];
  [:: 0] ]%bigZ).

Definition witness_rule7_tdrc_is_stable := Lyapunov (Basis (Span [:: 0; 1; 2; 3]%position (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 341731867038650; 1311606571374722; -401350490944798; -957170980730118];
  [:: 1311606571374722; 6869334898234332; -2005751969546165; -4930103049698908];
  [:: -401350490944798; -2005751969546165; 622826505953616; 1433852432441768];
  [:: -957170980730118; -4930103049698908; 1433852432441768; 3569404021702788] ]%bigZ) (Integers 1 [::
  [:: 192467200; -142744000; -455192128; -70346556];
  [:: 659184320; -117731136; 58253564; -20864436];
  [:: 340826944; -969399808; -40227224; 24863146];
  [:: 828879680; 195351648; -35586116; 15057932] ]%bigZ) (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ).

Definition witness_rule7_tdrc_has_one_fixed_point := Near (Approximation (Span [:: 0; 1; 2; 3]%position (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Span [:: 0; 1; 2; 3]%position (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Integers 92590222 [::
  [:: -536545114; -2241850730; 664922349; 1636742898];
  [:: -1719184586; -8971027667; 2625458472; 6452752068];
  [:: 43392706; -17077256; -43392706; 17077256];
  [:: 11402272; 93264570; -11402272; -93264570] ]%bigZ) (Integers 467 [::
  [:: -6832];
  [:: -27036];
  [:: 0];
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule7_tdrc_fixed_point_error := Near (Approximation (Span [:: 0; 1; 2; 3]%position (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Span [:: 0; 1; 2; 3]%position (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Integers 92590222 [::
  [:: -536545114; -2241850730; 664922349; 1636742898];
  [:: -1719184586; -8971027667; 2625458472; 6452752068];
  [:: 43392706; -17077256; -43392706; 17077256];
  [:: 11402272; 93264570; -11402272; -93264570] ]%bigZ) (Integers 467 [::
  [:: -6832];
  [:: -27036];
  [:: 0];
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule8_htd_is_not_semidefinite := Direction (Integers 1 [::
  [:: 0];
  [:: 1];
  [:: 0];
  [:: 0] ]%bigZ).

Definition witness_rule8_htd_is_stable := Lyapunov (Basis (Span [:: 0; 1; 2; 3]%position (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 469305787052242; 1877401108609000; -481437415381792; -1820094224144036];
  [:: 1877401108609000; 7733605133662978; -1963506442214169; -7494325463390538];
  [:: -481437415381792; -1963506442214169; 509137270480166; 1901694583899589];
  [:: -1820094224144036; -7494325463390538; 1901694583899589; 7275763899727634] ]%bigZ) (Integers 1 [::
  [:: 121997568; -1645716800; -3353383936; -132468248];
  [:: 3082655488; -231426768; 462078896; -33768713];
  [:: 863690240; -3653581248; 396764160; 138265536];
  [:: 2982687744; 309512784; -476174064; 32736814] ]%bigZ) (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ).

Definition witness_rule8_htd_has_one_fixed_point := Near (Approximation (Span [:: 0; 1; 2; 3]%position (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Span [:: 0; 1; 2; 3]%position (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Integers 18755654 [::
  [:: -977957246; -3956791006; 1003962141; 3834216582];
  [:: -4113859918; -16919957845; 4297440420; 16409840202];
  [:: -26004895; -183580502; 26004895; 183580502];
  [:: 122574424; 510117643; -122574424; -510117643] ]%bigZ) (Integers 467 [::
  [:: -6832];
  [:: -27036];
  [:: 0];
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule8_htd_fixed_point_error := Near (Approximation (Span [:: 0; 1; 2; 3]%position (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Span [:: 0; 1; 2; 3]%position (Integers 1 [::
  [:: 1; 0; 0; 0];
  [:: 0; 1; 0; 0];
  [:: 0; 0; 1; 0];
  [:: 0; 0; 0; 1] ]%bigZ)) (Integers 18755654 [::
  [:: -977957246; -3956791006; 1003962141; 3834216582];
  [:: -4113859918; -16919957845; 4297440420; 16409840202];
  [:: -26004895; -183580502; 26004895; 183580502];
  [:: 122574424; 510117643; -122574424; -510117643] ]%bigZ) (Integers 467 [::
  [:: -6832];
  [:: -27036];
  [:: 0];
  [:: 0] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule9_retrace_is_not_semidefinite := Direction (Integers 1 [::
  [:: 0];
  [:: 1] ]%bigZ).

Definition witness_rule9_retrace_is_unstable := IndefiniteLyapunov (Basis (Span [:: 0; 1]%position (Integers 1 [::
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

Definition witness_rule9_retrace_has_one_fixed_point := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 10144 [::
  [:: -15295; 18172];
  [:: -22316; 72352] ]%bigZ) (Integers 5072 [::
  [:: 12785];
  [:: 57396] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule9_retrace_fixed_point_error := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 10144 [::
  [:: -15295; 18172];
  [:: -22316; 72352] ]%bigZ) (Integers 5072 [::
  [:: 12785];
  [:: 57396] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule10_tree_backup_is_not_semidefinite := Direction (Integers 1 [::
  [:: 0];
  [:: 1] ]%bigZ).

Definition witness_rule10_tree_backup_is_unstable := IndefiniteLyapunov (Basis (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: -86110926988586; 1351639363255640];
  [:: 1351639363255640; -5032632923280576] ]%bigZ) (4755/65536) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1];
  [:: 0] ]%bigZ).

Definition witness_rule10_tree_backup_has_one_fixed_point := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 9994 [::
  [:: -12481; 9814];
  [:: -24122; 77959] ]%bigZ) (Integers 4997 [::
  [:: 6770];
  [:: 61356] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule10_tree_backup_fixed_point_error := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 9994 [::
  [:: -12481; 9814];
  [:: -24122; 77959] ]%bigZ) (Integers 4997 [::
  [:: 6770];
  [:: 61356] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule11_v_trace_is_negative_definite := Congruence (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ).

Definition witness_rule11_v_trace_is_stable := Lyapunov (Basis (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 4921402417290236; -2053159035713279];
  [:: -2053159035713279; 3054526309586296] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ).

Definition witness_rule11_v_trace_has_one_fixed_point := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 130664 [::
  [:: -136241; 51086];
  [:: 71960; -93268] ]%bigZ) (Integers 65332 [::
  [:: 20251];
  [:: -66720] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule11_v_trace_fixed_point_error := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 130664 [::
  [:: -136241; 51086];
  [:: 71960; -93268] ]%bigZ) (Integers 65332 [::
  [:: 20251];
  [:: -66720] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule12_residual_gradient_is_negative_definite := Congruence (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ).

Definition witness_rule12_residual_gradient_is_stable := Lyapunov (Basis (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 1 [::
  [:: 4478555570538860; -2395330662034046];
  [:: -2395330662034046; 6032334646283442] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ) (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ).

Definition witness_rule12_residual_gradient_has_one_fixed_point := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 417019 [::
  [:: -414700; 221800];
  [:: 221800; -558575] ]%bigZ) (Integers 2919133 [::
  [:: 1420120];
  [:: 2214495] ]%bigZ) (Integers 1 [::
  [:: 0] ]%bigZ)).

Definition witness_rule12_residual_gradient_fixed_point_error := Near (Approximation (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Span [:: 0; 1]%position (Integers 1 [::
  [:: 1; 0];
  [:: 0; 1] ]%bigZ)) (Integers 417019 [::
  [:: -414700; 221800];
  [:: 221800; -558575] ]%bigZ) (Integers 2919133 [::
  [:: 1420120];
  [:: 2214495] ]%bigZ) (Integers 1 [::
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

(* td-sutton: C is not negative semidefinite *)
Theorem rule1_td_sutton_is_not_semidefinite : holds model (OfMethod rule1_td_sutton NotSemidefinite).
Proof. by_method solutions shared means_rule1_td_sutton study_rule1_td_sutton witness_rule1_td_sutton_is_not_semidefinite. Qed.

(* td-sutton: the mean update is stable: every eigenvalue of C on W has a negative real part, and with small
   steps the mean iteration converges from every start *)
Theorem rule1_td_sutton_is_stable : holds model (OfMethod rule1_td_sutton Stable).
Proof. by_method solutions shared means_rule1_td_sutton study_rule1_td_sutton witness_rule1_td_sutton_is_stable. Qed.

(* td-sutton: there is exactly one fixed point, (-6832/467, -27036/467) *)
Theorem rule1_td_sutton_has_one_fixed_point : holds model (OfMethod rule1_td_sutton (OneFixedPoint [:: Exactly (-6832/467); Exactly (-27036/467)])).
Proof. by_method solutions shared means_rule1_td_sutton study_rule1_td_sutton witness_rule1_td_sutton_has_one_fixed_point. Qed.

(* td-sutton: the weighted squared error of the values at the fixed point of least norm is about 11476 *)
Theorem rule1_td_sutton_fixed_point_error : holds model (OfMethod rule1_td_sutton (FixedPointError (Exactly (29450615724412/2566253263)))).
Proof. by_method solutions shared means_rule1_td_sutton study_rule1_td_sutton witness_rule1_td_sutton_fixed_point_error. Qed.

(* n-step: C is negative definite *)
Theorem rule2_n_step_is_negative_definite : holds model (OfMethod rule2_n_step NegativeDefinite).
Proof. by_method solutions shared means_rule2_n_step study_rule2_n_step witness_rule2_n_step_is_negative_definite. Qed.

(* n-step: the mean update is stable: every eigenvalue of C on W has a negative real part, and with small steps
   the mean iteration converges from every start *)
Theorem rule2_n_step_is_stable : holds model (OfMethod rule2_n_step Stable).
Proof. by_method solutions shared means_rule2_n_step study_rule2_n_step witness_rule2_n_step_is_stable. Qed.

(* n-step: there is exactly one fixed point, about (-6.039, -5.504) *)
Theorem rule2_n_step_has_one_fixed_point : holds model (OfMethod rule2_n_step (OneFixedPoint [:: Exactly (-2629788731840/435443634511); Exactly (-2396594061090/435443634511)])).
Proof. by_method solutions shared means_rule2_n_step study_rule2_n_step witness_rule2_n_step_has_one_fixed_point. Qed.

(* n-step: the weighted squared error of the values at the fixed point of least norm is about 78.26 *)
Theorem rule2_n_step_fixed_point_error : holds model (OfMethod rule2_n_step (FixedPointError (Exactly (174613199374310180049118998388/2231154506024969403910726807)))).
Proof. by_method solutions shared means_rule2_n_step study_rule2_n_step witness_rule2_n_step_fixed_point_error. Qed.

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

(* etd-beta: C is negative definite *)
Theorem rule3_etd_beta_is_negative_definite : holds model (OfMethod rule3_etd_beta NegativeDefinite).
Proof. by_method solutions shared means_rule3_etd_beta study_rule3_etd_beta witness_rule3_etd_beta_is_negative_definite. Qed.

(* etd-beta: the mean update is stable: every eigenvalue of C on W has a negative real part, and with small steps
   the mean iteration converges from every start *)
Theorem rule3_etd_beta_is_stable : holds model (OfMethod rule3_etd_beta Stable).
Proof. by_method solutions shared means_rule3_etd_beta study_rule3_etd_beta witness_rule3_etd_beta_is_stable. Qed.

(* etd-beta: there is exactly one fixed point, (-216658/114863, -1008853/114863) *)
Theorem rule3_etd_beta_has_one_fixed_point : holds model (OfMethod rule3_etd_beta (OneFixedPoint [:: Exactly (-216658/114863); Exactly (-1008853/114863)])).
Proof. by_method solutions shared means_rule3_etd_beta study_rule3_etd_beta witness_rule3_etd_beta_has_one_fixed_point. Qed.

(* etd-beta: the weighted squared error of the values at the fixed point of least norm is about 109.4 *)
Theorem rule3_etd_beta_fixed_point_error : holds model (OfMethod rule3_etd_beta (FixedPointError (Exactly (16981477988249270/155248017684823)))).
Proof. by_method solutions shared means_rule3_etd_beta study_rule3_etd_beta witness_rule3_etd_beta_fixed_point_error. Qed.

(* truncated-etd: C is negative definite *)
Theorem rule4_truncated_etd_is_negative_definite : holds model (OfMethod rule4_truncated_etd NegativeDefinite).
Proof. by_method solutions shared means_rule4_truncated_etd study_rule4_truncated_etd witness_rule4_truncated_etd_is_negative_definite. Qed.

(* truncated-etd: the mean update is stable: every eigenvalue of C on W has a negative real part, and with small
   steps the mean iteration converges from every start *)
Theorem rule4_truncated_etd_is_stable : holds model (OfMethod rule4_truncated_etd Stable).
Proof. by_method solutions shared means_rule4_truncated_etd study_rule4_truncated_etd witness_rule4_truncated_etd_is_stable. Qed.

(* truncated-etd: there is exactly one fixed point, about (-0.6850, -4.193) *)
Theorem rule4_truncated_etd_has_one_fixed_point : holds model (OfMethod rule4_truncated_etd (OneFixedPoint [:: Exactly (-24045213767833239315525300582911/35101101034241263924731107461645); Exactly (-588778046324579984509659855265119/140404404136965055698924429846580)])).
Proof. by_method solutions shared means_rule4_truncated_etd study_rule4_truncated_etd witness_rule4_truncated_etd_has_one_fixed_point. Qed.

(* truncated-etd: the weighted squared error of the values at the fixed point of least norm is about 30.52, which
   the theorem gives to within 1e-14 *)
Theorem rule4_truncated_etd_fixed_point_error : holds model (OfMethod rule4_truncated_etd (FixedPointError (Between (11923322534399/390625000000) (610474113761229/20000000000000)))).
Proof. by_method solutions shared means_rule4_truncated_etd study_rule4_truncated_etd witness_rule4_truncated_etd_fixed_point_error. Qed.

(* gtd2: C is negative semidefinite, and not definite *)
Theorem rule5_gtd2_is_only_semidefinite : holds model (OfMethod rule5_gtd2 OnlySemidefinite).
Proof. by_method solutions shared means_rule5_gtd2 study_rule5_gtd2 witness_rule5_gtd2_is_only_semidefinite. Qed.

(* gtd2: the mean update is stable: every eigenvalue of C on W has a negative real part, and with small steps the
   mean iteration converges from every start *)
Theorem rule5_gtd2_is_stable : holds model (OfMethod rule5_gtd2 Stable).
Proof. by_method solutions shared means_rule5_gtd2 study_rule5_gtd2 witness_rule5_gtd2_is_stable. Qed.

(* gtd2: there is exactly one fixed point, (-6832/467, -27036/467, 0, 0) *)
Theorem rule5_gtd2_has_one_fixed_point : holds model (OfMethod rule5_gtd2 (OneFixedPoint [:: Exactly (-6832/467); Exactly (-27036/467); Exactly 0; Exactly 0])).
Proof. by_method solutions shared means_rule5_gtd2 study_rule5_gtd2 witness_rule5_gtd2_has_one_fixed_point. Qed.

(* gtd2: the weighted squared error of the values at the fixed point of least norm is about 11476 *)
Theorem rule5_gtd2_fixed_point_error : holds model (OfMethod rule5_gtd2 (FixedPointError (Exactly (29450615724412/2566253263)))).
Proof. by_method solutions shared means_rule5_gtd2 study_rule5_gtd2 witness_rule5_gtd2_fixed_point_error. Qed.

(* tdc: C is not negative semidefinite *)
Theorem rule6_tdc_is_not_semidefinite : holds model (OfMethod rule6_tdc NotSemidefinite).
Proof. by_method solutions shared means_rule6_tdc study_rule6_tdc witness_rule6_tdc_is_not_semidefinite. Qed.

(* tdc: the mean update is stable: every eigenvalue of C on W has a negative real part, and with small steps the
   mean iteration converges from every start *)
Theorem rule6_tdc_is_stable : holds model (OfMethod rule6_tdc Stable).
Proof. by_method solutions shared means_rule6_tdc study_rule6_tdc witness_rule6_tdc_is_stable. Qed.

(* tdc: there is exactly one fixed point, (-6832/467, -27036/467, 0, 0) *)
Theorem rule6_tdc_has_one_fixed_point : holds model (OfMethod rule6_tdc (OneFixedPoint [:: Exactly (-6832/467); Exactly (-27036/467); Exactly 0; Exactly 0])).
Proof. by_method solutions shared means_rule6_tdc study_rule6_tdc witness_rule6_tdc_has_one_fixed_point. Qed.

(* tdc: the weighted squared error of the values at the fixed point of least norm is about 11476 *)
Theorem rule6_tdc_fixed_point_error : holds model (OfMethod rule6_tdc (FixedPointError (Exactly (29450615724412/2566253263)))).
Proof. by_method solutions shared means_rule6_tdc study_rule6_tdc witness_rule6_tdc_fixed_point_error. Qed.

(* tdrc: C is not negative semidefinite *)
Theorem rule7_tdrc_is_not_semidefinite : holds model (OfMethod rule7_tdrc NotSemidefinite).
Proof. by_method solutions shared means_rule7_tdrc study_rule7_tdrc witness_rule7_tdrc_is_not_semidefinite. Qed.

(* tdrc: the mean update is stable: every eigenvalue of C on W has a negative real part, and with small steps the
   mean iteration converges from every start *)
Theorem rule7_tdrc_is_stable : holds model (OfMethod rule7_tdrc Stable).
Proof. by_method solutions shared means_rule7_tdrc study_rule7_tdrc witness_rule7_tdrc_is_stable. Qed.

(* tdrc: there is exactly one fixed point, (-6832/467, -27036/467, 0, 0) *)
Theorem rule7_tdrc_has_one_fixed_point : holds model (OfMethod rule7_tdrc (OneFixedPoint [:: Exactly (-6832/467); Exactly (-27036/467); Exactly 0; Exactly 0])).
Proof. by_method solutions shared means_rule7_tdrc study_rule7_tdrc witness_rule7_tdrc_has_one_fixed_point. Qed.

(* tdrc: the weighted squared error of the values at the fixed point of least norm is about 11476 *)
Theorem rule7_tdrc_fixed_point_error : holds model (OfMethod rule7_tdrc (FixedPointError (Exactly (29450615724412/2566253263)))).
Proof. by_method solutions shared means_rule7_tdrc study_rule7_tdrc witness_rule7_tdrc_fixed_point_error. Qed.

(* htd: C is not negative semidefinite *)
Theorem rule8_htd_is_not_semidefinite : holds model (OfMethod rule8_htd NotSemidefinite).
Proof. by_method solutions shared means_rule8_htd study_rule8_htd witness_rule8_htd_is_not_semidefinite. Qed.

(* htd: the mean update is stable: every eigenvalue of C on W has a negative real part, and with small steps the
   mean iteration converges from every start *)
Theorem rule8_htd_is_stable : holds model (OfMethod rule8_htd Stable).
Proof. by_method solutions shared means_rule8_htd study_rule8_htd witness_rule8_htd_is_stable. Qed.

(* htd: there is exactly one fixed point, (-6832/467, -27036/467, 0, 0) *)
Theorem rule8_htd_has_one_fixed_point : holds model (OfMethod rule8_htd (OneFixedPoint [:: Exactly (-6832/467); Exactly (-27036/467); Exactly 0; Exactly 0])).
Proof. by_method solutions shared means_rule8_htd study_rule8_htd witness_rule8_htd_has_one_fixed_point. Qed.

(* htd: the weighted squared error of the values at the fixed point of least norm is about 11476 *)
Theorem rule8_htd_fixed_point_error : holds model (OfMethod rule8_htd (FixedPointError (Exactly (29450615724412/2566253263)))).
Proof. by_method solutions shared means_rule8_htd study_rule8_htd witness_rule8_htd_fixed_point_error. Qed.

(* retrace: C is not negative semidefinite *)
Theorem rule9_retrace_is_not_semidefinite : holds model (OfMethod rule9_retrace NotSemidefinite).
Proof. by_method solutions shared means_rule9_retrace study_rule9_retrace witness_rule9_retrace_is_not_semidefinite. Qed.

(* retrace: the mean update is unstable: an eigenvalue of C on W has a positive real part, and with small steps
   some two runs of the mean iteration separate geometrically *)
Theorem rule9_retrace_is_unstable : holds model (OfMethod rule9_retrace Unstable).
Proof. by_method solutions shared means_rule9_retrace study_rule9_retrace witness_rule9_retrace_is_unstable. Qed.

(* retrace: there is exactly one fixed point, (12785/5072, 14349/1268) *)
Theorem rule9_retrace_has_one_fixed_point : holds model (OfMethod rule9_retrace (OneFixedPoint [:: Exactly (12785/5072); Exactly (14349/1268)])).
Proof. by_method solutions shared means_rule9_retrace study_rule9_retrace witness_rule9_retrace_has_one_fixed_point. Qed.

(* retrace: the weighted squared error of the values at the fixed point of least norm is about 959.3 *)
Theorem rule9_retrace_fixed_point_error : holds model (OfMethod rule9_retrace (FixedPointError (Exactly (290375059376587/302708240128)))).
Proof. by_method solutions shared means_rule9_retrace study_rule9_retrace witness_rule9_retrace_fixed_point_error. Qed.

(* tree-backup: C is not negative semidefinite *)
Theorem rule10_tree_backup_is_not_semidefinite : holds model (OfMethod rule10_tree_backup NotSemidefinite).
Proof. by_method solutions shared means_rule10_tree_backup study_rule10_tree_backup witness_rule10_tree_backup_is_not_semidefinite. Qed.

(* tree-backup: the mean update is unstable: an eigenvalue of C on W has a positive real part, and with small
   steps some two runs of the mean iteration separate geometrically *)
Theorem rule10_tree_backup_is_unstable : holds model (OfMethod rule10_tree_backup Unstable).
Proof. by_method solutions shared means_rule10_tree_backup study_rule10_tree_backup witness_rule10_tree_backup_is_unstable. Qed.

(* tree-backup: there is exactly one fixed point, (6770/4997, 61356/4997) *)
Theorem rule10_tree_backup_has_one_fixed_point : holds model (OfMethod rule10_tree_backup (OneFixedPoint [:: Exactly (6770/4997); Exactly (61356/4997)])).
Proof. by_method solutions shared means_rule10_tree_backup study_rule10_tree_backup witness_rule10_tree_backup_has_one_fixed_point. Qed.

(* tree-backup: the weighted squared error of the values at the fixed point of least norm is about 995.4 *)
Theorem rule10_tree_backup_fixed_point_error : holds model (OfMethod rule10_tree_backup (FixedPointError (Exactly (292481604521272/293822095903)))).
Proof. by_method solutions shared means_rule10_tree_backup study_rule10_tree_backup witness_rule10_tree_backup_fixed_point_error. Qed.

(* v-trace: C is negative definite *)
Theorem rule11_v_trace_is_negative_definite : holds model (OfMethod rule11_v_trace NegativeDefinite).
Proof. by_method solutions shared means_rule11_v_trace study_rule11_v_trace witness_rule11_v_trace_is_negative_definite. Qed.

(* v-trace: the mean update is stable: every eigenvalue of C on W has a negative real part, and with small steps
   the mean iteration converges from every start *)
Theorem rule11_v_trace_is_stable : holds model (OfMethod rule11_v_trace Stable).
Proof. by_method solutions shared means_rule11_v_trace study_rule11_v_trace witness_rule11_v_trace_is_stable. Qed.

(* v-trace: there is exactly one fixed point, (20251/65332, -16680/16333) *)
Theorem rule11_v_trace_has_one_fixed_point : holds model (OfMethod rule11_v_trace (OneFixedPoint [:: Exactly (20251/65332); Exactly (-16680/16333)])).
Proof. by_method solutions shared means_rule11_v_trace study_rule11_v_trace witness_rule11_v_trace_has_one_fixed_point. Qed.

(* v-trace: the weighted squared error of the values at the fixed point of least norm is about 77.13 *)
Theorem rule11_v_trace_fixed_point_error : holds model (OfMethod rule11_v_trace (FixedPointError (Exactly (3873775274470627/50224735725808)))).
Proof. by_method solutions shared means_rule11_v_trace study_rule11_v_trace witness_rule11_v_trace_fixed_point_error. Qed.

(* residual-gradient: C is negative definite *)
Theorem rule12_residual_gradient_is_negative_definite : holds model (OfMethod rule12_residual_gradient NegativeDefinite).
Proof. by_method solutions shared means_rule12_residual_gradient study_rule12_residual_gradient witness_rule12_residual_gradient_is_negative_definite. Qed.

(* residual-gradient: the mean update is stable: every eigenvalue of C on W has a negative real part, and with
   small steps the mean iteration converges from every start *)
Theorem rule12_residual_gradient_is_stable : holds model (OfMethod rule12_residual_gradient Stable).
Proof. by_method solutions shared means_rule12_residual_gradient study_rule12_residual_gradient witness_rule12_residual_gradient_is_stable. Qed.

(* residual-gradient: there is exactly one fixed point, (1420120/2919133, 2214495/2919133) *)
Theorem rule12_residual_gradient_has_one_fixed_point : holds model (OfMethod rule12_residual_gradient (OneFixedPoint [:: Exactly (1420120/2919133); Exactly (2214495/2919133)])).
Proof. by_method solutions shared means_rule12_residual_gradient study_rule12_residual_gradient witness_rule12_residual_gradient_has_one_fixed_point. Qed.

(* residual-gradient: the weighted squared error of the values at the fixed point of least norm is about 131.6 *)
Theorem rule12_residual_gradient_fixed_point_error : holds model (OfMethod rule12_residual_gradient (FixedPointError (Exactly (13194389692839601762/100270578029364463)))).
Proof. by_method solutions shared means_rule12_residual_gradient study_rule12_residual_gradient witness_rule12_residual_gradient_fixed_point_error. Qed.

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
