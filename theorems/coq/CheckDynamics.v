(* Checks on a computed mean update: definiteness, stability on W, and that no fixed point exists. *)

From Coq Require Import NArith.
From Bignums Require Import BigZ BigQ.
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra.
From TDVerify Require Import Compatibility Statements Problems Rules Numbers Blocks Forms Congruence.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

(* A basis in reduced echelon form: the coordinates of a vector of its span are the entries at the pivots. *)
Record span := Span { pivots : seq N; echelon : integers }.
(* Rows of W that make up a basis, and the combination of them that is the echelon basis. *)
Record basis := Basis { basis_span :> span; chosen_rows : integers; combination : integers }.

Definition rank_of S := size (pivots S).
Definition echelon_block k S := Sized (rank_of S) k (echelon S).
Definition pivot_block k S := indicator (rank_of S) k (fun i => eqn (N.to_nat (nth N0 (pivots S) i))).

Section Checks.
Local Open Scope block_scope.

Definition check_positive k (S : block k k) (congruence : integers) :=
  let T := Sized k k congruence in let A := T^T *m (S + S^T) *m T in let diagonal := pointwise (identity k) A in
  all_positive ((diagonal + diagonal - absolute A) *m ones k 1).

Definition form_block k (A : block k k) (vector : integers) := let x := Sized k 1 vector in x^T *m A *m x.

(* The columns of A lie in the span. *)
Definition check_columns k q S (A : block k q) := equal ((echelon_block k S)^T *m (pivot_block k S *m A)) A.

Variables (n k : nat) (W : block n k) (C : block k k) (b : block k 1).

Definition check_only_semidefinite S congruence null :=
  let B := echelon_block k S in let E := pivot_block k S in let inner := E *m C *m E^T in
  [&& check_positive (- inner) congruence, equal (B^T *m (inner + inner^T) *m B) (C + C^T),
      ~~ vanishes (Sized k 1 null) & vanishes (form_block C null)].

(* The search is no part of the proof: any rows of W would do. *)
Definition choice_block (S : basis) :=
  let same x y j := BigZ.eqb (times (at_place x j) (denominator W)) (times (at_place y j) (denominator (chosen_rows S))) in
  indicator (rank_of S) n (fun i =>
    eqn (find (fun row => all (same (line (chosen_rows S) i) row) (iota 0 k)) (numerators W))).

Definition check_basis (S : basis) := let B := echelon_block k S in [&&
  equal (B *m (pivot_block k S)^T) (identity _), check_columns S W^T,
  equal (Sized _ _ (combination S) *m (choice_block S *m W)) B, check_columns S C & check_columns S b].

Definition restricted_block S := pivot_block k S *m C *m (echelon_block k S)^T.

(* A symmetric P needs only one product. *)
Definition decrease_block r (M P : block r r) := let X := P *m M in - ((if equal P^T P then X^T else M^T *m P) + X).
Definition shifted_block r (M : block r r) (shift : bigQ) := M - rows_weighted (column r (nseq r shift)) (identity r).

Definition check_stable (S : basis) lyapunov positive falling := let P := Sized (rank_of S) (rank_of S) lyapunov in
  [&& check_basis S, check_positive P positive & check_positive (decrease_block (restricted_block S) P) falling].

Definition check_unstable (S : basis) lyapunov (shift : bigQ) falling vector :=
  let P := Sized (rank_of S) (rank_of S) lyapunov in
  [&& check_basis S, at_most 0 shift, check_positive (decrease_block (shifted_block (restricted_block S) shift) P) falling &
      all_positive (- form_block P vector)].

Definition check_obstruction vector := let y := Sized 1 k vector in vanishes (y *m C) && ~~ vanishes (y *m b).
End Checks.

Section Soundness.
Variable R : realFieldType.
Local Notation value := (value R).

Lemma form_symmetrized k (A : 'M[R]_k) x : form (A + A^T) x = form A x *+ 2.
Proof. by rewrite form_add form_transpose. Qed.

Lemma positive_checked k (S : block k k) congruence : check_positive S congruence -> positive_definite (value S).
Proof.
move/(all_positiveP R); to_matrices; move: (value S) (value _) => {}S T dominant x nonzero.
rewrite -(@pmulrn_lgt0 _ _ 2) // -form_symmetrized; apply: (@congruence_proves_definite _ _ _ T) nonzero => [|i].
  by rewrite linearD /= trmxK addrC.
move: (T^T *m _ *m T) (dominant i 0) => A; rewrite mxE (bigD1 i) //= (eq_bigr (fun j => - `|A i j|)) => [|j off].
  rewrite sumrN subr_gt0 !mxE eqxx mul1r mulr1 => /lt_le_trans; apply.
  by rewrite lerBlDr lerD2l ler_norm.
by rewrite !mxE eq_sym (negbTE off) mul0r !add0r mulr1.
Qed.

Lemma value_form k (A : block k k) vector : value (form_block A vector) 0 0 = form (value A) (value (Sized k 1 vector)).
Proof. by rewrite /form_block; to_matrices. Qed.

Lemma columns_checked k q S (A : block k q) : check_columns S A ->
  (value (echelon_block k S))^T *m (value (pivot_block k S) *m value A) = value A.
Proof. by move/(equalP R); to_matrices. Qed.

Variables (n k : nat) (W : block n k) (C : block k k) (b : block k 1).

Lemma definite_checked congruence : check_positive (- C) congruence -> negative_definite (value C).
Proof. by move=> /positive_checked positive x /positive; rewrite value_negated form_opp oppr_gt0. Qed.

Lemma only_semidefinite_checked S congruence null : check_only_semidefinite C S congruence null ->
  negative_semidefinite (value C) /\ ~ negative_definite (value C).
Proof.
rewrite /check_only_semidefinite; move: (_ *m C *m _)%block => inner.
case/and4P => /positive_checked positive /(equalP R) factored /(vanishesP R)/eqP nonzero /(vanishesP R) zero.
split=> [x | /(_ _ nonzero)]; last by rewrite -value_form zero mxE ltxx.
move: factored; to_matrices => factored.
rewrite -(@pmulrn_lle0 _ _ 2) // -form_symmetrized -factored form_congruent form_symmetrized pmulrn_lle0 //.
by rewrite -oppr_ge0 -form_opp -value_negated definite_ge0.
Qed.

Lemma not_semidefinite_checked vector : all_positive (form_block C vector) -> ~ negative_semidefinite (value C).
Proof. by move=> /(all_positiveP R)/(_ 0 0) + never; rewrite value_form ltNge never. Qed.

Lemma basis_checked S : check_basis W C b S -> updates_stay_in (value W) (value C) (value b) /\
  matrix_in_basis (value W) (value C) (value (echelon_block k S)) (value (restricted_block C S)).
Proof.
case/and5P => /(equalP R) + /columns_checked + /(equalP R) + /columns_checked + /columns_checked.
rewrite /restricted_block; to_matrices; move: (value (echelon_block k S)) (value (pivot_block k S)) => B E.
rewrite [_ *m (_ *m value W)]mulmxA; move: (_ *m value (choice_block W S)) => U inverse spans chosen columns offset.
split=> [theta|].
  exists (U^T *m (E *m value C *m theta + E *m value b)).
  by rewrite mulmxA -trmx_mul chosen mulmxDr offset mulmxA columns.
split; [by apply/row_freeP; exists E^T | | by rewrite mulmxA columns].
by rewrite -{1}chosen submxMl -[value W]trmxK -spans trmx_mul trmxK submxMl.
Qed.

Lemma value_decrease r (M P : block r r) : value (decrease_block M P) = decrease (value M) (value P).
Proof. by rewrite /decrease_block; case: (equalP R) => [|_]; to_matrices => //; rewrite trmx_mul => ->. Qed.

Lemma value_shifted r (M : block r r) shift : value (shifted_block M shift) = value M - (number R shift)%:M.
Proof.
rewrite /shifted_block; to_matrices; rewrite mulmx1; congr (_ - _).
by apply/matrixP => i j; rewrite /entries !mxE nth_nseq ltn_ord.
Qed.

Lemma stable_in_basis S lyapunov positive falling : check_stable W C b S lyapunov positive falling ->
  let M := value (restricted_block C S) in [/\ updates_stay_in (value W) (value C) (value b),
  matrix_in_basis (value W) (value C) (value (echelon_block k S)) M & stable_witness M (value (Sized _ _ lyapunov))].
Proof. by case/and3P => /basis_checked[stays in_basis] /positive_checked definite /positive_checked; rewrite value_decrease. Qed.

Lemma unstable_checked S lyapunov shift falling vector : check_unstable W C b S lyapunov shift falling vector ->
  updates_stay_in (value W) (value C) (value b) /\
  exists r B (M P : 'M_r) shift x, matrix_in_basis (value W) (value C) B M /\ unstable_witness M P shift x.
Proof.
case/and4P => /basis_checked[stays in_basis] + /positive_checked + /(all_positiveP R)/(_ 0 0).
rewrite (number_le R) number0 value_decrease value_shifted value_negated mxE oppr_gt0 value_form.
move=> shift_ge0 falls negative; split=> //; do 6!eexists; split; first exact: in_basis.
by split; [exact: shift_ge0 | exact: falls | exact: negative].
Qed.

Lemma obstruction_checked vector : check_obstruction C b vector -> forall x, value C *m x + value b <> 0.
Proof.
case/andP => /(vanishesP R) + /(vanishesP R); to_matrices; move: (value (Sized _ _ _)) => y null + x fixed; apply.
by rewrite -[RHS](mulmx0 _ y) -fixed mulmxDr mulmxA null mul0mx add0r.
Qed.
End Soundness.
