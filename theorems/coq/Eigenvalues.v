(* Lyapunov matrices and eigenvalues. Let the form of P fall along the flow of M. If P is definite,
   every eigenvalue has a negative real part. If the form takes a negative value, one has a positive real part. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra ring.
From mathcomp Require Import poly mxpoly complex.
From TDVerify Require Import Compatibility Statements Forms.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section RealParts.
Variables (R : realFieldType) (k : nat).
Implicit Types (M P : 'M[R]_k) (u v : 'cV[R]_k).

Definition eigenpair M (re im : R) u v :=
  [/\ (u != 0) || (v != 0), M *m u = re *: u - im *: v & M *m v = im *: u + re *: v].

Lemma eigenpair_unshift M shift re im u v :
  eigenpair (M - shift%:M) re im u v -> eigenpair M (re + shift) im u v.
Proof.
case=> nonzero; rewrite !mulmxBl !mul_scalar_mx => /(canRL (subrK _)) Mu /(canRL (subrK _)) Mv.
by split; rewrite // scalerDl ?Mu ?Mv ?addrA // addrAC.
Qed.

Lemma real_part_opposes_form M P re im u v :
  positive_definite (decrease M P) -> eigenpair M re im u v -> re * (form P u + form P v) < 0.
Proof.
move=> falls [nonzero Mu Mv]; rewrite -oppr_gt0 -(@pmulrn_lgt0 _ _ 2) //.
apply: lt_le_trans (definite_pair_gt0 falls nonzero) _.
rewrite !form_decrease !form_pairing Mu Mv -scaleNr !bilinearity.
by rewrite le_eqVlt; apply/orP; left; apply/eqP; ring.
Qed.

Lemma lyapunov_stable M P re im u v : stable_witness M P -> eigenpair M re im u v -> re < 0.
Proof.
move=> [definite falls] pair; have := real_part_opposes_form falls pair.
by rewrite pmulr_llt0 // definite_pair_gt0 //; case: pair.
Qed.
End RealParts.

Section ComplexVectors.
Variables (R : rcfType) (k : nat) (M P : 'M[R]_k.+1).
Implicit Types (y : 'cV[R[i]]_k.+1) (z : R[i]).
Local Notation Re := (@complex.Re R).
Local Notation Im := (@complex.Im R).

Let Mc := map_mx (real_complex R) M.
Let real_part y := map_mx Re y.
Let imaginary_part y := map_mx Im y.
Let energy y := form P (real_part y) + form P (imaginary_part y).

Let parts_eq0 y : real_part y = 0 -> imaginary_part y = 0 -> y = 0.
Proof.
move=> /colP real0 /colP imaginary0; apply/colP => i.
by move: (real0 i) (imaginary0 i); rewrite !mxE; case: (y i 0) => p q /= -> ->.
Qed.

Let real_part_shifted z y :
  real_part ((Mc - z%:M) *m y) = M *m real_part y - (Re z *: real_part y - Im z *: imaginary_part y).
Proof.
apply/colP => i; rewrite mulmxBl mul_scalar_mx !mxE.
have -> : \sum_j M i j * real_part y j 0 = Re (\sum_j Mc i j * y j 0).
  rewrite (@big_morph _ _ Re 0 +%R) //; last by move=> [? ?] [? ?].
  by apply: eq_bigr => j _; rewrite !mxE; case: (y j 0) => p q /=; rewrite mul0r subr0.
by case: (\sum_j _) (y i 0) z => [? ?] [? ?] [? ?].
Qed.

Let imaginary_part_shifted z y :
  imaginary_part ((Mc - z%:M) *m y) = M *m imaginary_part y - (Im z *: real_part y + Re z *: imaginary_part y).
Proof.
apply/colP => i; rewrite mulmxBl mul_scalar_mx !mxE [Im z * _ + _]addrC.
have -> : \sum_j M i j * imaginary_part y j 0 = Im (\sum_j Mc i j * y j 0).
  rewrite (@big_morph _ _ Im 0 +%R) //; last by move=> [? ?] [? ?].
  by apply: eq_bigr => j _; rewrite !mxE; case: (y j 0) => p q /=; rewrite mul0r addr0.
by case: (\sum_j _) (y i 0) z => [? ?] [? ?] [? ?].
Qed.

Lemma root_eigenpair z : root (char_poly Mc) z -> exists u v, eigenpair M (Re z) (Im z) u v.
Proof.
rewrite -eigenvalue_root_char /eigenvalue /eigenspace kermx_eq0 row_free_unit -unitmx_tr.
rewrite -row_free_unit -kermx_eq0 => /rowV0Pn[y /sub_kermxP/(congr1 trmx)].
rewrite trmx_mul trmxK trmx0 -trmx_eq0; move: {y}y^T => y null nonzero.
exists (real_part y), (imaginary_part y); split.
- by rewrite -negb_and; apply: contra nonzero => /andP[/eqP real0 /eqP imaginary0]; apply/eqP/parts_eq0.
- by apply: subr0_eq; rewrite -real_part_shifted null; apply/colP => i; rewrite !mxE.
- by apply: subr0_eq; rewrite -imaginary_part_shifted null; apply/colP => i; rewrite !mxE.
Qed.

Hypothesis falls : positive_definite (decrease M P).

(* The mirror image of z in the imaginary axis. *)
Let mirror z := Complex (- Re z) (Im z).

Let mirror_raises_energy z y : Re z <= 0 -> energy ((Mc - z%:M) *m y) <= energy ((Mc - (mirror z)%:M) *m y).
Proof.
move=> left_half; rewrite /energy !real_part_shifted !imaginary_part_shifted /=.
move: (real_part y) (imaginary_part y) (Re z) (Im z) left_half => u v re im left_half.
rewrite -subr_ge0 (_ : _ - _ = - re * (form (decrease M P) u + form (decrease M P) v) *+ 2).
  by rewrite mulrn_wge0 // mulr_ge0 ?oppr_ge0 // addr_ge0 ?definite_ge0.
rewrite !form_decrease !form_pairing !opprD -!scaleNr; move: (M *m u) (M *m v) => Mu Mv.
by rewrite !bilinearity; ring.
Qed.

(* Write y = (M - mirror z) x. Then (M - z) x has no more energy than y, and one factor fewer annihilates it. *)
Let annihilated_energy_ge0 (roots : seq R[i]) y :
  (forall z, z \in roots -> Re z <= 0 /\ Mc - (mirror z)%:M \in unitmx) ->
  horner_mx Mc (\prod_(z <- roots) ('X - z%:P)) *m y = 0 -> 0 <= energy y.
Proof.
elim: roots y => [|z roots IH] y left_half.
  rewrite big_nil rmorph1 mul1mx => ->; rewrite /energy.
  have [-> ->] : real_part 0 = 0 /\ imaginary_part 0 = 0 by split; apply/colP => i; rewrite !mxE.
  by rewrite form_at_zero addr0.
have [z_left invertible] := left_half z (mem_head _ _).
have factor c : Mc - c%:M = horner_mx Mc ('X - c%:P) by rewrite rmorphB /= horner_mx_X horner_mx_C.
rewrite -(mulKVmx invertible y) big_cons; move: (invmx _ *m y) => x annihilated.
apply: le_trans (mirror_raises_energy x z_left); apply: IH => [z' listed|].
  by apply: left_half; rewrite inE listed orbT.
have product p q : horner_mx Mc (p * q) = horner_mx Mc p *m horner_mx Mc q by apply: rmorphM.
have commute p q (v : 'cV_k.+1) : horner_mx Mc p *m (horner_mx Mc q *m v) = horner_mx Mc q *m (horner_mx Mc p *m v).
  by rewrite [LHS]mulmxA [RHS]mulmxA -[in LHS]product -[in RHS]product [p * q]mulrC.
apply: (can_inj (mulKmx invertible)); rewrite mulmx0 -[RHS]annihilated product -mulmxA 2!factor.
move: (\prod_(_ <- _) _) ('X - z%:P) ('X - (mirror z)%:P) => rest first mirrored.
by rewrite (commute mirrored) (commute mirrored) (commute rest).
Qed.

Lemma negative_form_unstable (x : 'cV_k.+1) : form P x < 0 -> exists re im u v, eigenpair M re im u v /\ 0 < re.
Proof.
have [roots] := closed_field_poly_normal (char_poly Mc).
rewrite (monicP (char_poly_monic _)) scale1r => factored.
have is_root z : root (char_poly Mc) z = (z \in roots) by rewrite factored root_prod_XsubC.
have [/hasP[z] | /hasPn none_right] := boolP (has (fun z => 0 < Re z) roots).
  by rewrite -is_root => /root_eigenpair[u [v pair]] positive _; exists (Re z), (Im z), u, v.
have all_left z : z \in roots -> Re z < 0.
  move=> listed; rewrite lt_neqAle leNgt none_right // andbT; rewrite -is_root in listed.
  have [u [v /(real_part_opposes_form falls)]] := root_eigenpair listed.
  by apply: contraTneq => ->; rewrite mul0r ltxx.
pose y := map_mx (real_complex R) x; suff : 0 <= energy y.
  rewrite /energy; have [-> ->] : real_part y = x /\ imaginary_part y = 0 by split; apply/colP => i; rewrite !mxE.
  by rewrite form_at_zero addr0 ltNge => ->.
apply: (@annihilated_energy_ge0 roots) => [z /all_left z_left|]; last by rewrite -factored Cayley_Hamilton mul0mx.
split; first exact: ltW.
rewrite -row_free_unit -kermx_eq0; apply: contraT; rewrite -/(eigenvalue Mc _) eigenvalue_root_char is_root.
by move/all_left; rewrite /= oppr_lt0 ltNge ltW.
Qed.
End ComplexVectors.

Lemma lyapunov_unstable (R : rcfType) k (M P : 'M[R]_k) shift x :
  unstable_witness M P shift x -> exists re im u v, eigenpair M re im u v /\ 0 < re.
Proof.
case: k => [|k] in M P x *; case=> shift_ge0 falls; first by rewrite [x]flatmx0 form_at_zero ltxx.
case/(negative_form_unstable falls) => re [im [u [v [/eigenpair_unshift pair positive]]]].
by exists (re + shift), im, u, v; split=> //; apply: ltr_pwDl.
Qed.
