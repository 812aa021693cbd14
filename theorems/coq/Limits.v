(* In an Archimedean field, geometric growth passes every bound and geometric decay tends to 0. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra.
From TDVerify Require Import Compatibility Statements.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Limits.
Variable R : archimedean_field.

Lemma multiples_pass (x bound : R) : 0 < x -> exists enough, forall t, (enough <= t)%N -> bound < x *+ t.
Proof.
move=> x_gt0; have [enough above] := whole_number_above (bound / x); exists enough => t late.
by rewrite -mulr_natl -ltr_pdivrMr // (lt_le_trans above) ?ler_nat.
Qed.

Lemma bernoulli (x : R) t : 1 <= x -> 1 + (x - 1) *+ t <= x ^+ t.
Proof.
move=> x_ge1; elim: t => [|t IH]; first by rewrite addr0.
rewrite mulrS addrCA exprS -[X in _ <= X * _](subrK 1) [X in _ <= X]mulrDl mul1r lerD //.
by rewrite ler_peMr ?subr_ge0 ?exprn_ege1.
Qed.

Lemma powers_pass (scale x bound : R) :
  0 < scale -> 1 < x -> exists enough, forall t, (enough <= t)%N -> bound < scale * x ^+ t.
Proof.
move=> scale_gt0 x_gt1; have [|enough passes] := @multiples_pass (x - 1) (scale^-1 * bound).
  by rewrite subr_gt0.
exists enough => t /passes late; rewrite -ltr_pdivrMl //.
by apply: lt_le_trans (bernoulli t (ltW x_gt1)); rewrite ltr_wpDl ?ler01.
Qed.

Lemma powers_vanish (scale x error : R) :
  0 < error -> 0 < x -> x < 1 -> exists enough, forall t, (enough <= t)%N -> scale * x ^+ t < error.
Proof.
move=> error_gt0 x_gt0; rewrite -invf_gt1 // => /(powers_pass scale error_gt0)[enough passes].
by exists enough => t /passes; rewrite exprVn ltr_pdivlMr ?exprn_gt0.
Qed.

Variables (n k : nat) (W : 'M[R]_(n, k)) (C : 'M[R]_k) (b : 'cV[R]_k).

Theorem contraction_converges : contracts W C b ->
  exists2 small, 0 < small & forall start, exists2 limit, C *m limit + b = 0 &
  forall step error, 0 < step <= small -> 0 < error ->
  exists enough, forall t, (enough <= t)%N -> squared_norm (iterate C b step t start - limit) < error.
Proof.
case=> small [rate [scale [small_gt0 rate_gt0 below1 runs]]]; exists small => // start.
have [limit [fixed _ decays]] := runs start; exists limit => // step error in_range error_gt0.
have /andP[step_gt0 step_small] := in_range.
have [||enough vanishes] := @powers_vanish (scale * squared_norm (start - limit)) (1 - step * rate) _ error_gt0.
- by rewrite subr_gt0; apply: le_lt_trans below1; rewrite ler_pM2r.
- by rewrite gtrDl oppr_lt0 mulr_gt0.
by exists enough => t /vanishes; rewrite mulrAC; apply/le_lt_trans/decays.
Qed.

Theorem divergence_passes_every_bound : diverges W C b ->
  exists small gap, [/\ 0 < small, in_span W gap &
  forall start step bound, 0 < step <= small -> exists enough, forall t, (enough <= t)%N ->
    bound < squared_norm (iterate C b step t (start + gap) - iterate C b step t start)].
Proof.
case=> small [rate [scale [gap [small_gt0 rate_gt0 scale_gt0 spanned grows]]]].
exists small, gap; split=> // start step bound in_range.
have [|enough passes] := @powers_pass _ (1 + step * rate) bound scale_gt0.
  by rewrite ltrDl mulr_gt0 //; case/andP: in_range.
by exists enough => t /passes late; apply: lt_le_trans late (grows _ _ _ in_range).
Qed.
End Limits.
