(* A nonnegative matrix P with row sums at most 1, for which I - P is invertible:
   the inverse is nonnegative, and diag(w) (I - P) is semidefinite when w^T (I - P) is nonnegative. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra ring.
From TDVerify Require Import Compatibility Statements Forms.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Entrywise.
Variable R : realFieldType.

Definition entries_ge0 p q (A : 'M[R]_(p, q)) := forall i j, 0 <= A i j.

Definition substochastic n (P : 'M[R]_n) := entries_ge0 P /\ forall i, \sum_j P i j <= 1.

Lemma product_ge0 p q r (A : 'M_(p, q)) (B : 'M_(q, r)) :
  entries_ge0 A -> entries_ge0 B -> entries_ge0 (A *m B).
Proof. by move=> A_ge0 B_ge0 i j; rewrite mxE; apply: sumr_ge0 => l _; apply: mulr_ge0. Qed.

Lemma diag_mul n q w (A : 'M[R]_(n, q)) i j : (diag w *m A) i j = w i * A i j.
Proof. by rewrite mul_diag_mx !mxE. Qed.

Lemma mul_diag n q w (A : 'M[R]_(q, n)) i j : (A *m diag w) i j = A i j * w j.
Proof. by rewrite mul_mx_diag !mxE. Qed.

Lemma residual_entry n q (P : 'M[R]_n) (X : 'M_(n, q)) i c :
  ((1%:M - P) *m X) i c = X i c - \sum_j P i j * X j c.
Proof. by rewrite mulmxBl mul1mx !mxE. Qed.

Lemma residual_of_ones n (P : 'M[R]_n) i c : ((1%:M - P) *m (const_mx 1 : 'cV_n)) i c = 1 - \sum_j P i j.
Proof. by rewrite residual_entry mxE; under eq_bigr do rewrite mxE mulr1. Qed.

Lemma ler_listed_sum (I : eqType) (l : seq I) (selected : pred I) (f g : I -> R) :
  (forall i, i \in l -> f i <= g i) -> \sum_(i <- l | selected i) f i <= \sum_(i <- l | selected i) g i.
Proof.
by move=> below; rewrite big_seq_cond [X in _ <= X]big_seq_cond; apply: ler_sum => i /andP[/below].
Qed.

Lemma vanishing_terms (I : eqType) (l : seq I) (selected : pred I) (f : I -> R) :
  (forall i, i \in l -> selected i -> 0 <= f i) -> \sum_(i <- l | selected i) f i <= 0 ->
  forall i, i \in l -> selected i -> f i = 0.
Proof.
move=> f_ge0 sum_le0 i listed chosen; apply/eqP; rewrite eq_le f_ge0 // andbT.
apply: le_trans sum_le0; rewrite (big_rem i) //= chosen lerDl big_seq_cond.
by apply: sumr_ge0 => j /andP[/mem_rem]; apply: f_ge0.
Qed.
End Entrywise.

Section Inverse.
Variables (R : realFieldType) (n : nat) (P : 'M[R]_n).
Hypotheses (P_substochastic : substochastic P) (invertible : 1%:M - P \in unitmx).
Let P_ge0 := P_substochastic.1.
Let rows_le1 := P_substochastic.2.

(* No set of states keeps all of its mass. The rows of I - P in such a set would span
   the unit vectors of the set, and yet each would sum to 0. *)
Lemma no_closed_class (class : pred 'I_n) :
  (forall i, class i -> \sum_j P i j = 1 /\ forall j, ~~ class j -> P i j = 0) -> forall i, ~~ class i.
Proof.
move=> closed; pose D : 'M[R]_n := diag (fun i => (class i)%:R).
have stays : D *m (1%:M - P) = D *m (1%:M - P) *m D.
  apply/matrixP => i j; rewrite mul_diag diag_mul !mxE.
  have [in_i|] := boolP (class i); last by rewrite !mul0r.
  have [_|out_j] := boolP (class j); first by rewrite mulr1.
  have /negPf-> : i != j by apply: contraNneq out_j => <-.
  by rewrite (closed i in_i).2 // subrr !mulr0.
have /submxP[X spans] : (D <= D *m (1%:M - P))%MS.
  have included : (D *m (1%:M - P) <= D)%MS by rewrite stays submxMl.
  by rewrite -(mxrank_leqif_sup included).2 mxrankMfree ?row_free_unit.
have sums_to_zero : D *m (1%:M - P) *m (const_mx 1 : 'cV_n) = 0.
  apply/matrixP => i c; rewrite -mulmxA diag_mul residual_of_ones mxE.
  by have [/closed[-> _]|] := boolP (class i); rewrite ?subrr ?mulr0 ?mul0r.
move=> i; have : (D *m (const_mx 1 : 'cV_n)) i 0 = 0 by rewrite spans -mulmxA sums_to_zero mulmx0 mxE.
by rewrite diag_mul mxE mulr1 => /eqP; rewrite pnatr_eq0 eqb0.
Qed.

(* If the least entry of a column were negative, the states that attain it would be a closed class. *)
Lemma minimum_principle q (X : 'M_(n, q)) : entries_ge0 ((1%:M - P) *m X) -> entries_ge0 X.
Proof.
move=> residual_ge0 i0 c.
have [lowest _ minimal] := @arg_minP _ _ _ i0 xpredT (fun i => X i c) isT.
apply: le_trans (minimal i0 isT); rewrite leNgt; apply/negP => negative.
suff /(_ lowest) : forall i, ~~ (X i c == X lowest c) by rewrite eqxx.
apply: no_closed_class => i /eqP attains.
have rise_ge0 j : true -> 0 <= P i j * (X j c - X lowest c) by rewrite mulr_ge0 ?subr_ge0 ?minimal.
have leak_ge0 : 0 <= (1 - \sum_j P i j) * - X lowest c by rewrite mulr_ge0 ?subr_ge0 // oppr_ge0 ltW.
have : \sum_j P i j * (X j c - X lowest c) + (1 - \sum_j P i j) * - X lowest c == 0.
  rewrite eq_le addr_ge0 ?sumr_ge0 // andbT; under eq_bigr do rewrite mulrBr.
  rewrite sumrB -mulr_suml mulrN mulrBl mul1r opprB addrA subrK -oppr_ge0 opprB.
  by rewrite -attains -residual_entry.
rewrite paddr_eq0 ?sumr_ge0 // => /andP[/eqP/(psumr_eq0P rise_ge0) no_rise].
rewrite mulf_eq0 oppr_eq0 (lt_eqF negative) orbF subr_eq0 => /eqP<-; split=> // j /negPf higher.
by have /eqP := no_rise j isT; rewrite mulf_eq0 subr_eq0 higher orbF => /eqP.
Qed.

Lemma inverse_ge0 : entries_ge0 (invmx (1%:M - P)).
Proof. by apply: minimum_principle => i j; rewrite mulmxV // mxE ler0n. Qed.

Lemma smaller_invertible (Q : 'M_n) : (forall i j, `|Q i j| <= P i j) -> 1%:M - Q \in unitmx.
Proof.
move=> smaller; apply: injective_invertible => x /matrixP fixed.
suff size_le0 : entries_ge0 (\col_i - `|x i 0|).
  by apply/colP => i; have := size_le0 i 0; rewrite !mxE oppr_ge0 normr_le0 => /eqP.
apply: minimum_principle => i c; rewrite residual_entry mxE; under eq_bigr do rewrite mxE mulrN.
have /eqP := fixed i 0; rewrite residual_entry mxE subr_eq0 => /eqP->.
rewrite sumrN subr_ge0 lerN2; apply: le_trans (ler_norm_sum _ _ _) _.
by apply: ler_sum => j _; rewrite normrM ler_wpM2r.
Qed.
End Inverse.

Section DirichletForm.
Variables (R : realFieldType) (n : nat) (P : 'M[R]_n) (w : 'I_n -> R).
Implicit Type x : 'cV[R]_n.

Let inflow := \row_i w i *m (1%:M - P).
Let moving x := \sum_i \sum_j w i * P i j * (x i 0 - x j 0) ^+ 2.
Let leaving x := \sum_i w i * (1 - \sum_j P i j) * x i 0 ^+ 2.
Let entering x := \sum_j inflow 0 j * x j 0 ^+ 2.

Let inflow_entry j : inflow 0 j = w j - \sum_i w i * P i j.
Proof. by rewrite /inflow mulmxBr mulmx1 !mxE; under eq_bigr do rewrite mxE. Qed.

Lemma form_as_squares x : form (diag w *m (1%:M - P)) x *+ 2 = moving x + leaving x + entering x.
Proof.
pose total := \sum_i w i * x i 0 ^+ 2.
pose flow (f : 'I_n -> 'I_n -> R) := \sum_i \sum_j w i * P i j * f i j.
have -> : form (diag w *m (1%:M - P)) x = total - flow (fun i j => x i 0 * x j 0).
  rewrite mulmxBr mulmx1 form_add form_opp; congr (_ - _).
    by rewrite /form mxE; apply: eq_bigr => i _; rewrite mul_diag mxE; entry_ring.
  by rewrite form_as_sum; do 2!apply: eq_bigr => ? _; rewrite diag_mul; entry_ring.
have -> : leaving x = total - flow (fun i j => x i 0 ^+ 2).
  by rewrite -sumrB; apply: eq_bigr => i _; rewrite -mulr_suml -mulr_sumr mulrBr mulr1 mulrBl.
have -> : entering x = total - flow (fun i j => x j 0 ^+ 2).
  by rewrite /flow exchange_big -sumrB; apply: eq_bigr => j _; rewrite inflow_entry mulrBl mulr_suml.
have -> : moving x =
    flow (fun i j => x i 0 ^+ 2) + flow (fun i j => x j 0 ^+ 2) - flow (fun i j => x i 0 * x j 0) *+ 2.
  by do 2!(rewrite -sumrMnl -big_split -sumrB; apply: eq_bigr => ? _ /=); entry_ring.
ring.
Qed.

Hypotheses (P_substochastic : substochastic P) (w_ge0 : nonnegative w) (inflow_ge0 : entries_ge0 inflow).

Let move_ge0 x i j : 0 <= w i * P i j * (x i 0 - x j 0) ^+ 2.
Proof. by rewrite mulr_ge0 ?sqr_ge0 ?mulr_ge0 ?P_substochastic.1. Qed.

Let entry_ge0 x j : 0 <= inflow 0 j * x j 0 ^+ 2.
Proof. by rewrite mulr_ge0 ?sqr_ge0. Qed.

Let moving_ge0 x : 0 <= moving x.
Proof. by do 2!apply: sumr_ge0 => ? _. Qed.

Let leaving_ge0 x : 0 <= leaving x.
Proof. by apply: sumr_ge0 => i _; rewrite mulr_ge0 ?sqr_ge0 // mulr_ge0 ?subr_ge0 ?P_substochastic.2. Qed.

Let entering_ge0 x : 0 <= entering x.
Proof. by apply: sumr_ge0 => j _. Qed.

Lemma dirichlet_ge0 x : 0 <= form (diag w *m (1%:M - P)) x.
Proof. by rewrite -(@pmulrn_lge0 _ _ 2) // form_as_squares !addr_ge0. Qed.

(* If the form vanishes, x is constant along the flow and 0 where mass enters. So w x is a left
   null vector of I - P. *)
Lemma dirichlet_eq0 x : 1%:M - P \in unitmx -> form (diag w *m (1%:M - P)) x = 0 -> forall i, w i * x i 0 = 0.
Proof.
move=> invertible vanishes; have /esym/eqP := form_as_squares x.
rewrite vanishes mul0rn !paddr_eq0 ?addr_ge0 // => /andP[/andP[/eqP no_move _] /eqP no_entry].
have constant i j : w i * P i j * x i 0 = w i * P i j * x j 0.
  have row_zero : \sum_j w i * P i j * (x i 0 - x j 0) ^+ 2 = 0.
    by apply: (psumr_eq0P _ no_move) => // ? _; apply: sumr_ge0.
  have /eqP := psumr_eq0P (fun j _ => move_ge0 x i j) row_zero (i := j) isT.
  by rewrite mulf_eq0 sqrf_eq0 -mulf_eq0 mulrBr subr_eq0 => /eqP.
suff /(canRL (mulmxK invertible)) : \row_i (w i * x i 0) *m (1%:M - P) = 0.
  by rewrite mul0mx => /rowP null i; have := null i; rewrite !mxE.
apply/rowP => j; rewrite [RHS]mxE.
have /eqP := psumr_eq0P (fun j _ => entry_ge0 x j) no_entry (i := j) isT.
rewrite mulf_eq0 sqrf_eq0 -mulf_eq0 => /eqP zero; rewrite -[RHS]zero.
rewrite inflow_entry mulmxBr mulmx1 !mxE mulrBl mulr_suml; congr (_ - _).
by apply: eq_bigr => i _; rewrite mxE mulrAC constant.
Qed.
End DirichletForm.
