(* From a basis of W back to the weights: what the witnesses say about C and the mean iteration on W. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra ring.
From TDVerify Require Import Compatibility Statements Forms Substochastic Definiteness Eigenvalues Iteration.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Spans.
Variables (R : realFieldType) (n k : nat) (W : 'M[R]_(n, k)).

Lemma in_spanP x : in_span W x <-> (x^T <= W)%MS.
Proof.
split=> [[c ->] | /submxP[c spanned]]; first by rewrite trmx_mul trmxK submxMl.
by exists c^T; rewrite -trmx_mul -spanned trmxK.
Qed.

Lemma basis_exists C b : updates_stay_in W C b -> exists M, matrix_in_basis W C (row_base W) M.
Proof.
move=> stays; have /submxP[X spanned] : (row_base W *m C^T <= row_base W)%MS.
  rewrite eq_row_base; apply/row_subP => i; rewrite row_mul -[row i _]trmxK -trmx_mul; apply/in_spanP.
  have [c update] := stays (row i (row_base W))^T; have [c0] := stays 0; rewrite mulmx0 add0r => offset.
  by exists (c - c0); rewrite mulmxBr -update -offset addrK.
exists X^T; split; [exact: row_base_free | exact/eqmxP/eq_row_base |].
by rewrite -trmx_mul -spanned [RHS]trmx_mul trmxK.
Qed.
End Spans.

Section InBasis.
Variables (R : realFieldType) (n k r : nat) (W : 'M[R]_(n, k)) (C : 'M[R]_k) (B : 'M[R]_(r, k)) (M : 'M[R]_r).
Hypothesis basis : matrix_in_basis W C B M.
Implicit Type x : 'cV[R]_r.

Lemma in_span_basis y : in_span W y <-> exists x, y = B^T *m x.
Proof. by have [_ /eqmxP same _] := basis; rewrite in_spanP -same -in_spanP. Qed.

Lemma coordinates_in_span x : in_span W (B^T *m x).
Proof. by apply/in_span_basis; exists x. Qed.

Lemma coordinates_injective : injective (fun x => B^T *m x).
Proof.
have [free _ _] := basis; move=> x y /(congr1 trmx).
by rewrite !trmx_mul trmxK => /(row_free_inj free)/trmx_inj.
Qed.

Lemma coordinates_eq0 x : (B^T *m x == 0) = (x == 0).
Proof. by rewrite -(inj_eq coordinates_injective) mulmx0. Qed.

Lemma C_in_coordinates x : C *m (B^T *m x) = B^T *m (M *m x).
Proof. by have [_ _ represents] := basis; rewrite !mulmxA represents. Qed.

Lemma eigenvalue_in_basis re im : eigenvalue_on W C re im <-> exists u v, eigenpair M re im u v.
Proof.
split=> [[_ [_ [/in_span_basis[u ->] /in_span_basis[v ->]]]] | [u [v [nonzero Mu Mv]]]].
  rewrite !coordinates_eq0 !C_in_coordinates !scalemxAr -mulmxBr -mulmxDr.
  by move=> nonzero /coordinates_injective Mu /coordinates_injective Mv; exists u, v.
exists (B^T *m u), (B^T *m v); split; rewrite ?coordinates_eq0 //; try exact: coordinates_in_span.
  by rewrite C_in_coordinates Mu mulmxBr !scalemxAr.
by rewrite C_in_coordinates Mv mulmxDr !scalemxAr.
Qed.

Lemma form_of_gram x : form (B *m B^T) x = squared_norm (B^T *m x).
Proof. by rewrite -form_identity -form_congruent trmxK mulmx1. Qed.

Lemma gram_definite : positive_definite (B *m B^T).
Proof. by move=> x nonzero; rewrite form_of_gram squared_norm_gt0 ?coordinates_eq0. Qed.

(* Where C is definite on W, the squared norm is a Lyapunov function. *)
Lemma definite_witness : (forall y, in_span W y -> y != 0 -> form C y < 0) -> stable_witness M (B *m B^T).
Proof.
move=> definite; split=> [|x nonzero]; first exact: gram_definite.
have congruent : B *m B^T *m M = B^T^T *m C *m B^T by have [_ _ represents] := basis; rewrite trmxK -!mulmxA represents.
rewrite form_opp form_add -form_transpose !trmx_mul !trmxK congruent form_congruent -mulr2n oppr_gt0.
by rewrite pmulrn_llt0 // definite ?coordinates_eq0 //; apply: coordinates_in_span.
Qed.

Variable b : 'cV[R]_k.

Lemma gap_between_runs step t start x :
  iterate C b step t (start + B^T *m x) - iterate C b step t start = B^T *m linear_iterate M step t x.
Proof.
apply: (canLR (addrK _)); elim: t => [|t /= ->]; first exact: addrC.
by rewrite !mulmxDr C_in_coordinates -(addrA _ _ b) scalerDr -scalemxAr addrACA.
Qed.

Lemma fixed_point_stays step t limit : C *m limit + b = 0 -> iterate C b step t limit = limit.
Proof. by move=> fixed; elim: t => //= t ->; rewrite fixed scaler0 addr0. Qed.

Lemma fixed_point_exists P start : updates_stay_in W C b -> positive_definite (decrease M P) ->
  exists limit x, C *m limit + b = 0 /\ start = limit + B^T *m x.
Proof.
move=> stays falls; have /in_span_basis[update in_coordinates] := stays start.
have invertible : M \in unitmx.
  apply: injective_invertible => x null; apply/eqP; apply: contraT => /falls.
  by rewrite form_decrease null -(scale0r x) !bilinearity !mul0r addr0 oppr0 ltxx.
exists (start - B^T *m (invmx M *m update)), (invmx M *m update); rewrite subrK; split=> //.
by rewrite mulmxBr C_in_coordinates mulKVmx // addrAC in_coordinates subrr.
Qed.

Theorem stable_witness_contracts P : updates_stay_in W C b -> stable_witness M P -> contracts W C b.
Proof.
move=> stays witness; have [definite falls] := witness.
have [small [rate [small_gt0 rate_gt0 below1 decays]]] := stable_form_decays witness.
have [c c_gt0 norm_le_form] := definite_dominates (B *m B^T) definite.
have [c' c'_gt0 form_le_norm] := definite_dominates P gram_definite.
exists small, rate, (c^-1 / c'); split=> // start.
have [limit [x [fixed ->]]] := fixed_point_exists start stays falls.
exists limit; rewrite [_ - limit]addrC addKr; split=> // [|step t in_range]; first exact: coordinates_in_span.
rewrite -{2}(fixed_point_stays step t fixed) gap_between_runs -!form_of_gram -!mulrA ler_pdivlMl //.
apply: le_trans (ler_wpM2l (ltW c_gt0) (ler_norm _)) _; apply: le_trans (norm_le_form _) _.
apply: le_trans (decays _ t x in_range) _; rewrite mulrCA ler_wpM2l //.
  rewrite exprn_ge0 // subr_ge0; apply: le_trans (ltW below1).
  by rewrite ler_pM2r //; case/andP: in_range.
by apply: le_trans (ler_norm _) _; rewrite ler_pdivlMl.
Qed.

Theorem unstable_witness_diverges P shift x : unstable_witness M P shift x -> diverges W C b.
Proof.
move=> witness; have [_ _ negative] := witness.
have [small [rate [small_gt0 rate_gt0 grows]]] := unstable_form_grows witness.
have [c c_gt0 form_le_norm] := definite_dominates P gram_definite.
exists small, rate, (c * - form P x), (B^T *m x); split=> //.
- by rewrite mulr_gt0 ?oppr_gt0.
- exact: coordinates_in_span.
move=> start step t in_range; rewrite gap_between_runs -form_of_gram; apply: le_trans (form_le_norm _).
by rewrite -mulrA ler_pM2l // ler_normr mulNr lerN2 mulrC grows ?orbT.
Qed.
End InBasis.

Section Verdicts.
Variables (R : rcfType) (n k r : nat) (W : 'M[R]_(n, k)) (C : 'M[R]_k) (B : 'M[R]_(r, k)) (M P : 'M[R]_r).
Hypothesis basis : matrix_in_basis W C B M.

Theorem stable_witness_eigenvalues : stable_witness M P -> stable W C.
Proof. by move=> witness re im /(eigenvalue_in_basis basis)[u [v]]; apply: lyapunov_stable witness. Qed.

Theorem unstable_witness_eigenvalue shift x : unstable_witness M P shift x -> unstable W C.
Proof.
case/lyapunov_unstable => re [im [u [v [pair positive]]]].
by exists re, im; split=> //; apply/(eigenvalue_in_basis basis); exists u, v.
Qed.
End Verdicts.

(* Emphatic TD, and any other weighting with a nonnegative inflow, needs no witness from outside. *)
Lemma inflow_witness (R : realFieldType) n k (m : model R n k) w :
  valid m -> nonnegative w -> entries_ge0 (inflow m w) ->
  exists r B (M P : 'M_r), matrix_in_basis (features_on m w) (C m w) B M /\ stable_witness M P.
Proof.
move=> m_valid w_ge0 inflow_ge0; have [M basis] := basis_exists (updates_stay_in_span m w_ge0).
do 4!eexists; split; first exact: basis.
apply: (definite_witness basis) => y [c spanned] /squared_norm_gt0 positive; apply: inflow_strict => //.
apply: contraTneq positive => null.
by rewrite -form_identity /form mulmx1 {1}spanned trmx_mul trmxK -mulmxA null mulmx0 mxE ltxx.
Qed.

Theorem etd_stable (R : rcfType) n k (m : model R n k) d :
  valid m -> nonnegative d -> stable (features_on m (emphasis m d)) (C m (emphasis m d)).
Proof.
move=> m_valid d_ge0; have := inflow_witness m_valid (emphasis_ge0 m_valid d_ge0) (emphasis_inflow_ge0 m_valid d_ge0).
by case=> r [B [M [P []]]]; apply: stable_witness_eigenvalues.
Qed.

Theorem etd_contracts (R : realFieldType) n k (m : model R n k) d :
  valid m -> nonnegative d -> let w := emphasis m d in contracts (features_on m w) (C m w) (b m w).
Proof.
move=> m_valid d_ge0; have w_ge0 := emphasis_ge0 m_valid d_ge0.
have [r [B [M [P [basis witness]]]]] := inflow_witness m_valid w_ge0 (emphasis_inflow_ge0 m_valid d_ge0).
exact: (stable_witness_contracts basis (updates_stay_in_span m w_ge0) witness).
Qed.
