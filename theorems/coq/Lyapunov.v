(* Lyapunov's theorem: if every eigenvalue of M has a negative real part, then M has a Lyapunov matrix.

   No eigenvalue of M is one of -M, so M^T P + P M = -I has a solution. Its form takes no negative value, or some
   eigenvalue would have a positive real part; and it falls along the flow, so it is not 0 either. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra.
From mathcomp Require Import poly mxpoly complex.
From TDVerify Require Import Compatibility Arithmetic Statements RunStatements Forms Eigenvalues Stability Series.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

(* Sylvester's equation. If X A = B X, each factor A - z of the polynomial can be moved across X and cancelled. *)
Lemma intertwiner_zero (F : fieldType) k (A B X : 'M[F]_k.+1) (roots : seq F) :
  X *m A = B *m X -> (forall z, z \in roots -> B - z%:M \in unitmx) ->
  X *m horner_mx A (\prod_(z <- roots) ('X - z%:P)) = 0 -> X = 0.
Proof.
move=> intertwines; elim: roots => [_ | z roots IH invertible]; first by rewrite big_nil rmorph1 mulmx1.
have product p q : horner_mx A (p * q) = horner_mx A p *m horner_mx A q by apply: rmorphM.
have factor : horner_mx A ('X - z%:P) = A - z%:M by rewrite rmorphB /= horner_mx_X horner_mx_C.
rewrite big_cons product factor mulmxA mulmxBr intertwines scalar_mxC -mulmxBl -mulmxA.
move/(canRL (mulKmx (invertible z (mem_head _ _)))); rewrite mulmx0; apply: IH => z' listed.
by apply: invertible; rewrite inE listed orbT.
Qed.

Section Lyapunov.
Variables (R : rcfType) (k : nat) (M : 'M[R]_k).
Hypothesis left_half : forall re im u v, eigenpair M re im u v -> re < 0.

(* Only P = 0 has M^T P + P M = 0, by the theorem of Cayley and Hamilton over the complex numbers. *)
Lemma lyapunov_unique P : M^T *m P + P *m M = 0 -> P = 0.
Proof.
case: k M left_half P => [|l] A stable P null; first exact: flatmx0.
pose lift := @map_mx _ _ (real_complex R) l.+1 l.+1; have [roots] := closed_field_poly_normal (char_poly (lift A)).
rewrite (monicP (char_poly_monic _)) scale1r => factored.
have on_the_left z : root (char_poly (lift A)) z -> complex.Re z < 0 by case/root_eigenpair => u [v /stable].
suff /matrixP entries : lift P = 0 by apply/matrixP => i j; have := entries i j; rewrite !mxE => -[].
apply: (@intertwiner_zero _ _ (lift A) (- (lift A)^T) _ roots) => [|z listed|].
- rewrite /lift map_trmx -map_mxN -!map_mxM mulNmx; congr map_mx.
  by apply/eqP; rewrite -addr_eq0 addrC null.
- have -> : - (lift A)^T - z%:M = -1 *: (lift A - (- z)%:M)^T.
    by apply/matrixP => i j; rewrite !mxE mulN1r mulNrn opprK opprD eq_sym.
  rewrite unitmxZ ?unitrN1 // unitmx_tr -row_free_unit -kermx_eq0; apply: contraT.
  rewrite -/(eigenvalue (lift A) _) eigenvalue_root_char => /on_the_left.
  have /on_the_left : root (char_poly (lift A)) z by rewrite factored root_prod_XsubC.
  by case: (z) => re im /= /ltW; rewrite oppr_lt0 ltNge => ->.
by rewrite -factored Cayley_Hamilton mulmx0.
Qed.

(* So that linear map is onto. *)
Lemma lyapunov_solution : exists P, decrease M P = 1%:M.
Proof.
pose L := lin_mx (@mulmx _ k k k M^T) + lin_mx (@mulmxr _ k k k M).
have acts v : v *m L = mxvec (M^T *m vec_mx v + vec_mx v *m M).
  by rewrite -[v in LHS]vec_mxK mulmxDr !mul_vec_lin linearD.
have /mulmxKV/(_ (mxvec (- 1%:M))) : L \in unitmx.
  rewrite -row_free_unit -kermx_eq0; apply/rowV0P => v /sub_kermxP/eqP.
  by rewrite acts mxvec_eq0 => /eqP/lyapunov_unique/eqP; rewrite vec_mx_eq0 => /eqP.
by rewrite acts; move: (vec_mx _) => P /(can_inj mxvecK) solves; exists P; rewrite /decrease solves opprK.
Qed.

Theorem lyapunov_matrix : exists P, stable_witness M P.
Proof.
have [P solves] := lyapunov_solution; exists P.
have falls : positive_definite (decrease M P) by move=> x; rewrite solves form_identity; apply: squared_norm_gt0.
have never_negative x : 0 <= form P x.
  rewrite leNgt; apply/negP => negative; have [|re [im [u [v [/left_half]]]]] := @lyapunov_unstable _ _ M P 0 x.
    by split; rewrite // raddf0 subr0.
  by move/ltW; rewrite ltNge => ->.
split=> // x /falls falling; have [step [step_gt0 _ short]] := small_multiple (form P (M *m x)) (half_positive falling).
move: (never_negative (x + step *: (M *m x))); rewrite form_after_step.
by move: (form P x) (form P (M *m x)) (form (decrease M P) x) falling short => *; nra.
Qed.
End Lyapunov.

Theorem stable_has_witness (R : rcfType) n k (W : 'M[R]_(n, k)) C b : updates_stay_in W C b -> stable W C -> stable_on W C.
Proof.
case/basis_exists => M basis is_stable; have [re im u v pair | P witness] := @lyapunov_matrix _ _ M.
  by apply: (is_stable re im); apply/(eigenvalue_in_basis basis); exists u, v.
by do 4!eexists; split; [exact: basis | exact: witness].
Qed.
