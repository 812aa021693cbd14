(* The witness of definiteness: a change of basis that makes the matrix diagonally dominant. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra ring.
From TDVerify Require Import Compatibility Statements Forms.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Congruence.
Variables (R : realFieldType) (k : nat).
Implicit Types (S T : 'M[R]_k).

Lemma cross_term_bound (s y z : R) : - (`|s| * y ^+ 2 + `|s| * z ^+ 2) <= y * s * z *+ 2.
Proof.
rewrite -subr_ge0; have [s_ge0 | s_lt0] := ger0P s.
  by rewrite (_ : _ - _ = s * (y + z) ^+ 2) 1?mulr_ge0 ?sqr_ge0 //; ring.
by rewrite (_ : _ - _ = - s * (y - z) ^+ 2) 1?mulr_ge0 ?sqr_ge0 ?oppr_ge0 ?ltW //; ring.
Qed.

(* Gershgorin's bound: the form is at least the sum of the squares, each times the slack of its row. *)
Lemma form_ge_slack S (x : 'cV_k) :
  S^T = S -> \sum_i (S i i - \sum_(j | j != i) `|S i j|) * x i 0 ^+ 2 <= form S x.
Proof.
move=> S_symmetric; pose off (f : 'I_k -> 'I_k -> R) := \sum_i \sum_(j | j != i) f i j.
have -> : form S x = \sum_i S i i * x i 0 ^+ 2 + off (fun i j => x i 0 * S i j * x j 0).
  rewrite form_as_sum -big_split; apply: eq_bigr => i _ /=.
  by rewrite (bigD1 i) //= [_ * S i i]mulrC -mulrA.
under eq_bigr do rewrite mulrBl mulr_suml.
rewrite sumrB lerD2l -/(off _).
have mirrored : off (fun i j => `|S i j| * x i 0 ^+ 2) = off (fun i j => `|S i j| * x j 0 ^+ 2).
  rewrite /off (exchange_big_dep xpredT) //=; apply: eq_bigr => i _.
  by apply: eq_big => [j | j _]; [rewrite eq_sym | rewrite -{1}S_symmetric mxE].
rewrite -(@ler_pMn2r _ 2) // mulNrn [X in - X]mulr2n {2}mirrored.
by do 2!(rewrite -big_split -sumrN -sumrMnl; apply: ler_sum => ? _ /=); apply: cross_term_bound.
Qed.

Lemma dominant_definite S : S^T = S -> diagonally_dominant S -> positive_definite S.
Proof.
move=> S_symmetric dominant x /matrix0Pn[i [c]]; rewrite ord1 => nonzero.
apply: lt_le_trans (form_ge_slack x S_symmetric); rewrite (bigD1 i) //= ltr_pwDl //.
  by rewrite mulr_gt0 ?subr_gt0 // exprn_even_gt0.
by apply: sumr_ge0 => j _; rewrite mulr_ge0 ?sqr_ge0 // subr_ge0 ltW.
Qed.

Lemma congruent_definite S T : positive_definite (T^T *m S *m T) -> positive_definite S.
Proof.
move=> definite x nonzero.
have /andP[_ invertible] : (T^T *m S \in unitmx) && (T \in unitmx) by rewrite -unitmx_mul definite_invertible.
rewrite -(mulKVmx invertible x) -form_congruent definite //.
by apply: contra_neq nonzero => zero; rewrite -(mulKVmx invertible x) zero mulmx0.
Qed.

Theorem congruence_proves_definite S T : S^T = S -> diagonally_dominant (T^T *m S *m T) -> positive_definite S.
Proof.
move=> S_symmetric dominant; apply/(@congruent_definite S T)/dominant_definite => //.
by rewrite !trmx_mul trmxK S_symmetric mulmxA.
Qed.
End Congruence.
