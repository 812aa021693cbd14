(* MathComp 2 renamed many lemmas about order. The library uses the new names, and this file gives each of them a
   meaning in MathComp 1.15 too: the lemma of that name if there is one, and otherwise the lemma of the old name. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

Definition ge_max := ltac:(first [exact @ge_max | exact @le_maxl]).
Definition ge_min := ltac:(first [exact @ge_min | exact @le_minl]).
Definition gerDl := ltac:(first [exact @gerDl | exact @ger_addl]).
Definition gerDr := ltac:(first [exact @gerDr | exact @ger_addr]).
Definition gt_max := ltac:(first [exact @gt_max | exact @lt_maxl]).
Definition gt_min := ltac:(first [exact @gt_min | exact @lt_minl]).
Definition gtrDl := ltac:(first [exact @gtrDl | exact @gtr_addl]).
Definition gtr_pMr := ltac:(first [exact @gtr_pMr | exact @gtr_pmulr]).
Definition le_max := ltac:(first [exact @le_max | exact @le_maxr]).
Definition le_min := ltac:(first [exact @le_min | exact @le_minr]).
Definition lef_pV2 := ltac:(first [exact @lef_pV2 | exact @lef_pinv]).
Definition lerB := ltac:(first [exact @lerB | exact @ler_sub]).
Definition lerB_dist := ltac:(first [exact @lerB_dist | exact @ler_sub_dist]).
Definition lerBlDl := ltac:(first [exact @lerBlDl | exact @ler_subl_addl]).
Definition lerBlDr := ltac:(first [exact @lerBlDr | exact @ler_subl_addr]).
Definition lerBrDr := ltac:(first [exact @lerBrDr | exact @ler_subr_addr]).
Definition lerD := ltac:(first [exact @lerD | exact @ler_add]).
Definition lerD2l := ltac:(first [exact @lerD2l | exact @ler_add2l]).
Definition lerD2r := ltac:(first [exact @lerD2r | exact @ler_add2r]).
Definition lerDl := ltac:(first [exact @lerDl | exact @ler_addl]).
Definition lerDr := ltac:(first [exact @lerDr | exact @ler_addr]).
Definition lerN2 := ltac:(first [exact @lerN2 | exact @ler_opp2]).
Definition lerXn2r := ltac:(first [exact @lerXn2r | exact @ler_expn2r]).
Definition ler_distD := ltac:(first [exact @ler_distD | exact @ler_dist_add]).
Definition ler_normB := ltac:(first [exact @ler_normB | exact @ler_norm_sub]).
Definition ler_normD := ltac:(first [exact @ler_normD | exact @ler_norm_add]).
Definition ler_pM := ltac:(first [exact @ler_pM | exact @ler_pmul]).
Definition ler_pM2l := ltac:(first [exact @ler_pM2l | exact @ler_pmul2l]).
Definition ler_pM2r := ltac:(first [exact @ler_pM2r | exact @ler_pmul2r]).
Definition ler_pMn2r := ltac:(first [exact @ler_pMn2r | exact @ler_pmuln2r]).
Definition ler_pdivlMl := ltac:(first [exact @ler_pdivlMl | exact @ler_pdivl_mull]).
Definition ler_pdivlMr := ltac:(first [exact @ler_pdivlMr | exact @ler_pdivl_mulr]).
Definition ler_pdivrMl := ltac:(first [exact @ler_pdivrMl | exact @ler_pdivr_mull]).
Definition ler_pdivrMr := ltac:(first [exact @ler_pdivrMr | exact @ler_pdivr_mulr]).
Definition ler_peMl := ltac:(first [exact @ler_peMl | exact @ler_pemull]).
Definition ler_peMr := ltac:(first [exact @ler_peMr | exact @ler_pemulr]).
Definition ler_piMl := ltac:(first [exact @ler_piMl | exact @ler_pimull]).
Definition ler_piMr := ltac:(first [exact @ler_piMr | exact @ler_pimulr]).
Definition ler_wpDl := ltac:(first [exact @ler_wpDl | exact @ler_paddl]).
Definition ler_wpDr := ltac:(first [exact @ler_wpDr | exact @ler_paddr]).
Definition ler_wpM2l := ltac:(first [exact @ler_wpM2l | exact @ler_wpmul2l]).
Definition ler_wpM2r := ltac:(first [exact @ler_wpM2r | exact @ler_wpmul2r]).
Definition ler_wpMn2l := ltac:(first [exact @ler_wpMn2l | exact @ler_wpmuln2l]).
Definition lt_min := ltac:(first [exact @lt_min | exact @lt_minr]).
Definition ltf_pV2 := ltac:(first [exact @ltf_pV2 | exact @ltf_pinv]).
Definition ltrD := ltac:(first [exact @ltrD | exact @ltr_add]).
Definition ltrD2r := ltac:(first [exact @ltrD2r | exact @ltr_add2r]).
Definition ltrDl := ltac:(first [exact @ltrDl | exact @ltr_addl]).
Definition ltrDr := ltac:(first [exact @ltrDr | exact @ltr_addr]).
Definition ltr_pM2l := ltac:(first [exact @ltr_pM2l | exact @ltr_pmul2l]).
Definition ltr_pM2r := ltac:(first [exact @ltr_pM2r | exact @ltr_pmul2r]).
Definition ltr_pMr := ltac:(first [exact @ltr_pMr | exact @ltr_pmulr]).
Definition ltr_pdivlMr := ltac:(first [exact @ltr_pdivlMr | exact @ltr_pdivl_mulr]).
Definition ltr_pdivrMl := ltac:(first [exact @ltr_pdivrMl | exact @ltr_pdivr_mull]).
Definition ltr_pdivrMr := ltac:(first [exact @ltr_pdivrMr | exact @ltr_pdivr_mulr]).
Definition ltr_pwDl := ltac:(first [exact @ltr_pwDl | exact @ltr_spaddl]).
Definition ltr_pwDr := ltac:(first [exact @ltr_pwDr | exact @ltr_spaddr]).
Definition ltr_wpDl := ltac:(first [exact @ltr_wpDl | exact @ltr_paddl]).
Definition ltr_wpDr := ltac:(first [exact @ltr_wpDr | exact @ltr_paddr]).
