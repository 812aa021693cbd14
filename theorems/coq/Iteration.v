(* Lyapunov matrices and the iteration x := x + step M x. For small steps the form of P changes geometrically. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra ring.
From TDVerify Require Import Compatibility Statements Forms.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Iteration.
Variables (R : realFieldType) (k : nat) (M P : 'M[R]_k).
Implicit Type x : 'cV[R]_k.

(* The term in step^2 costs at most half of the decrease, and the other half is a multiple of the form. *)
Lemma small_step shift : positive_definite (decrease (M - shift%:M) P) ->
  exists small rate, [/\ 0 < small, 0 < rate, small * rate < 1 & forall step x, 0 < step <= small ->
    form P (x + step *: (M *m x)) <= form P x + step * (shift * form P x *+ 2 - rate * `|form P x|)].
Proof.
move=> falls; have [c c_gt0 dominates_form] := definite_dominates P falls.
have [c' c'_gt0 dominates_square] := definite_dominates (M^T *m P *m M) falls.
have half_gt0 (y : R) : 0 < y -> 0 < y / 2%:R by move=> ?; rewrite divr_gt0 ?ltr0n.
exists (Num.min (c' / 2%:R) c^-1), (c / 2%:R); split; rewrite ?half_gt0 //.
- by rewrite lt_min half_gt0 ?invr_gt0.
- rewrite -ltr_pdivlMr ?half_gt0 // gt_min mul1r ltf_pV2 ?posrE ?half_gt0 //.
  by rewrite [c / _ < c]ltr_pdivrMr ?ltr0n // ltr_pMr // ltr1n orbT.
move=> step x; rewrite le_min => /and3P[step_gt0 step_small _].
have := dominates_form x; have := dominates_square x.
rewrite form_after_step form_decrease_shifted form_congruent.
move: (form P x) (form P (M *m x)) (form (decrease M P) x) => v q fall; move: `|v| => size.
rewrite -subr_ge0 => square_slack; rewrite -subr_ge0 => form_slack.
have step_slack : 0 <= c' / 2%:R * `|q| - step * q.
  rewrite subr_ge0; apply: le_trans (ler_wpM2l (ltW step_gt0) (ler_norm q)) _.
  exact: ler_wpM2r.
have := addr_ge0 (divr_ge0 (addr_ge0 square_slack form_slack) (ler0n _ 2)) step_slack.
move/(mulr_ge0 (ltW step_gt0)); move: `|q| => size_q slack; rewrite -subr_ge0; apply: le_trans slack _.
by rewrite le_eqVlt; apply/orP; left; apply/eqP; field.
Qed.

Definition linear_iterate step t x := iter t (fun x => x + step *: (M *m x)) x.

Lemma stable_form_decays : stable_witness M P ->
  exists small rate, [/\ 0 < small, 0 < rate, small * rate < 1 & forall step t x, 0 < step <= small ->
    form P (linear_iterate step t x) <= (1 - step * rate) ^+ t * form P x].
Proof.
case=> definite; rewrite -[M in decrease M]subr0 -(scale0r 1%:M) scalemx1.
case/small_step => small [rate [small_gt0 rate_gt0 below1 falls]].
exists small, rate; split=> // step t x in_range; elim: t => [|t IH] /=; first by rewrite mul1r.
apply: le_trans (falls _ _ in_range) _; rewrite ger0_norm ?definite_ge0 // mul0r mul0rn sub0r.
rewrite mulrN mulrA -{1}[form P _]mul1r -mulrBl exprS -[X in _ <= X]mulrA ler_wpM2l // subr_ge0.
by apply: le_trans (ltW below1); rewrite ler_pM2r //; case/andP: in_range.
Qed.

Lemma unstable_form_grows shift x : unstable_witness M P shift x ->
  exists small rate, [/\ 0 < small, 0 < rate & forall step t, 0 < step <= small ->
    form P (linear_iterate step t x) <= (1 + step * rate) ^+ t * form P x].
Proof.
case=> shift_ge0 /small_step[small [rate [small_gt0 rate_gt0 _ falls]]] negative.
exists small, rate; split=> // step t in_range; have /andP[step_gt0 _] := in_range.
have factor_gt0 : 0 < 1 + step * rate by rewrite addr_gt0 ?mulr_gt0.
elim: t => [|t IH] /=; first by rewrite mul1r.
have stays_negative : form P (linear_iterate step t x) < 0.
  by apply: le_lt_trans IH _; rewrite pmulr_rlt0 ?exprn_gt0.
apply: le_trans (falls _ _ in_range) _; rewrite exprS -[X in _ <= X]mulrA.
apply: le_trans (ler_wpM2l (ltW factor_gt0) IH).
rewrite ltr0_norm // mulrN opprK mulrDl mul1r lerD2l -mulrA ler_pM2l // gerDr.
by rewrite pmulrn_lle0 // mulr_ge0_le0 // ltW.
Qed.
End Iteration.
