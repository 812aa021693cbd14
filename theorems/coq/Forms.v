(* Quadratic forms: their algebra, and how they compare with the squared norm. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra ring.
From TDVerify Require Import Compatibility Statements.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

(* "ring" tells equal terms apart when their hidden arguments differ, so name those terms first. *)
Ltac name_entries := repeat match goal with
  | |- context [@fun_of_matrix ?T ?m ?n ?A ?i ?j] => move: (@fun_of_matrix T m n A i j) => ?
  end.
Ltac entry_ring := name_entries; ring.

Section Kernels.
Variable F : fieldType.

Lemma full_rankP n k (A : 'M[F]_(n, k)) : \rank A = k <-> forall x : 'cV_k, A *m x = 0 -> x = 0.
Proof.
split=> [/eqP/row_fullP[B BA] x Ax0 | injective]; first by rewrite -[x]mul1mx -BA -mulmxA Ax0 mulmx0.
apply/eqP; rewrite -mxrank_tr -/(row_free _) -kermx_eq0; apply/rowV0P => v /sub_kermxP vA0.
by apply: trmx_inj; rewrite trmx0; apply: injective; rewrite -[A]trmxK -trmx_mul vA0 trmx0.
Qed.

Lemma injective_invertible k (A : 'M[F]_k) : (forall x : 'cV_k, A *m x = 0 -> x = 0) -> A \in unitmx.
Proof. by move/full_rankP/eqP; rewrite -row_free_unit. Qed.
End Kernels.

Section Algebra.
Variables (R : realFieldType) (k : nat).
Implicit Types (A B M P : 'M[R]_k) (x y z : 'cV[R]_k).

Definition pairing A x y : R := (x^T *m A *m y) 0 0.

Lemma form_pairing A x : form A x = pairing A x x.
Proof. by []. Qed.

Lemma pairing_addl A x y z : pairing A (x + y) z = pairing A x z + pairing A y z.
Proof. by rewrite /pairing linearD /= !mulmxDl mxE. Qed.

Lemma pairing_addr A x y z : pairing A z (x + y) = pairing A z x + pairing A z y.
Proof. by rewrite /pairing mulmxDr mxE. Qed.

Lemma pairing_scalel A c x y : pairing A (c *: x) y = c * pairing A x y.
Proof. by rewrite /pairing linearZ /= -!scalemxAl mxE. Qed.

Lemma pairing_scaler A c x y : pairing A x (c *: y) = c * pairing A x y.
Proof. by rewrite /pairing -scalemxAr mxE. Qed.

Definition bilinearity := (pairing_addl, pairing_addr, pairing_scalel, pairing_scaler).

Lemma form_as_sum A x : form A x = \sum_i \sum_j x i 0 * A i j * x j 0.
Proof.
rewrite /form mxE exchange_big; apply: eq_bigr => j _.
by rewrite mxE mulr_suml; apply: eq_bigr => i _; rewrite mxE.
Qed.

Lemma form_at_zero A : form A 0 = 0.
Proof. by rewrite /form mulmx0 mxE. Qed.

Lemma form_add A B x : form (A + B) x = form A x + form B x.
Proof. by rewrite /form mulmxDr mulmxDl mxE. Qed.

Lemma form_opp A x : form (- A) x = - form A x.
Proof. by rewrite /form mulmxN mulNmx mxE. Qed.

Lemma form_transpose A x : form A^T x = form A x.
Proof. by rewrite /form -[in LHS](trmxK (_ *m x)) mxE !trmx_mul !trmxK mulmxA. Qed.

Lemma form_identity x : form 1%:M x = squared_norm x.
Proof. by rewrite /form mulmx1 mxE; apply: eq_bigr => i _; rewrite mxE. Qed.

Lemma form_congruent r A (T : 'M_(k, r)) (x : 'cV_r) : form (T^T *m A *m T) x = form A (T *m x).
Proof. by rewrite /form trmx_mul !mulmxA. Qed.

Lemma form_decrease M P x : form (decrease M P) x = - (pairing P (M *m x) x + pairing P x (M *m x)).
Proof. by rewrite form_opp form_add /form /pairing trmx_mul !mulmxA. Qed.

Lemma form_decrease_shifted M P shift x :
  form (decrease (M - shift%:M) P) x = form (decrease M P) x + shift * form P x *+ 2.
Proof.
rewrite !form_decrease mulmxBl mul_scalar_mx -scaleNr !bilinearity -form_pairing.
by move: (pairing P _ x) (pairing P x _) (form P x) => p q v; ring.
Qed.

Lemma form_after_step M P step x :
  form P (x + step *: (M *m x)) = form P x - step * form (decrease M P) x + step ^+ 2 * form P (M *m x).
Proof. by rewrite form_decrease !form_pairing; move: (M *m x) => y; rewrite !bilinearity; ring. Qed.

Lemma squared_norm_ge0 x : 0 <= squared_norm x.
Proof. by apply: sumr_ge0 => i _; apply: sqr_ge0. Qed.

Lemma entry_le_squared_norm x i : x i 0 ^+ 2 <= squared_norm x.
Proof. by rewrite /squared_norm (bigD1 i) //= lerDl sumr_ge0 // => j _; apply: sqr_ge0. Qed.

Lemma squared_norm_gt0 x : x != 0 -> 0 < squared_norm x.
Proof.
case/matrix0Pn => i [j]; rewrite ord1 => nonzero.
by apply: lt_le_trans (entry_le_squared_norm x i); rewrite exprn_even_gt0.
Qed.

Lemma definite_ge0 A x : positive_definite A -> 0 <= form A x.
Proof. by move=> definite; have [->|/definite/ltW] := eqVneq x 0; rewrite ?form_at_zero. Qed.

Lemma definite_pair_gt0 A x y : positive_definite A -> (x != 0) || (y != 0) -> 0 < form A x + form A y.
Proof.
by move=> definite /orP[] /definite positive; [apply: ltr_pwDl | apply: ltr_pwDr]; rewrite ?definite_ge0.
Qed.

Lemma definite_invertible A : positive_definite A -> A \in unitmx.
Proof.
move=> definite; apply: injective_invertible => x Ax0; apply/eqP; apply: contraT => /definite.
by rewrite /form -mulmxA Ax0 mulmx0 mxE ltxx.
Qed.

Lemma form_bounded A : exists2 upper, 0 < upper & forall x, `|form A x| <= upper * squared_norm x.
Proof.
exists (1 + \sum_i \sum_j `|A i j|) => [|x]; first by rewrite ltr_pwDl //; do 2!apply: sumr_ge0 => ? _.
have product_le i j : `|x i 0| * `|x j 0| <= squared_norm x.
  wlog ordered : i j / `|x i 0| <= `|x j 0|.
    by move=> base; case/orP: (le_total `|x i 0| `|x j 0|) => /base //; rewrite mulrC.
  apply: le_trans (entry_le_squared_norm x j).
  by rewrite -real_normK ?num_real // expr2 ler_wpM2r.
rewrite mulrDl ler_wpDl ?mul1r ?squared_norm_ge0 // form_as_sum.
do 2!(apply: le_trans (ler_norm_sum _ _ _) _; rewrite mulr_suml; apply: ler_sum => ? _).
by rewrite mulrAC mulrC !normrM ler_wpM2l.
Qed.
End Algebra.

Section Comparison.
Variables (R : realFieldType) (k : nat).
Implicit Types (A Q : 'M[R]_k).

(* Without compactness: the form is nonnegative at x - c (Q^T + Q)^-1 x, and a small c gives the bound. *)
Lemma definite_coercive Q :
  positive_definite Q -> exists2 lower, 0 < lower & forall x, lower * squared_norm x <= form Q x.
Proof.
move=> definite; have invertible : Q^T + Q \in unitmx.
  by apply: definite_invertible => x /definite positive; rewrite form_add form_transpose addr_gt0.
pose G := invmx (Q^T + Q); have [upper upper_gt0 bounded] := form_bounded (G^T *m Q *m G).
exists (upper *+ 4)^-1 => [|x]; first by rewrite invr_gt0 pmulrn_lgt0.
have slope : form (decrease G Q) x = - squared_norm x.
  rewrite form_opp form_add -[form (G^T *m Q) x]form_transpose trmx_mul trmxK.
  by rewrite -form_add -mulmxDl mulmxV // form_identity.
have := definite_ge0 (x + - (upper *+ 2)^-1 *: (G *m x)) definite.
have := le_trans (ler_norm _) (bounded x); rewrite form_after_step slope form_congruent.
move: (form Q (G *m x)) (form Q x) (squared_norm x) => g q s g_le nonneg.
rewrite -subr_ge0; apply: le_trans nonneg _.
apply: le_trans (lerD (lexx _) (ler_wpM2l (sqr_ge0 _) g_le)) _.
by rewrite le_eqVlt; apply/orP; left; apply/eqP; field; rewrite gt_eqF.
Qed.

Lemma definite_dominates Q A :
  positive_definite Q -> exists2 c, 0 < c & forall x, c * `|form A x| <= form Q x.
Proof.
case/definite_coercive => lower lower_gt0 coercive; have [upper upper_gt0 bounded] := form_bounded A.
exists (lower / upper) => [|x]; first exact: divr_gt0.
by apply: le_trans (coercive x); rewrite -mulrA ler_pM2l // ler_pdivrMl.
Qed.
End Comparison.
