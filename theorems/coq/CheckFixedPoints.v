(* Enclosing the fixed point of least norm, and its error. An exact fixed point can have 100,000 digits, so a witness
   gives a short one nearby, with an approximate inverse that bounds the distance. An exact one has distance 0. *)

From Coq Require Import NArith.
From Bignums Require Import BigZ BigQ.
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra.
From mathcomp Require Import ring.
From TDVerify Require Import Compatibility Statements Problems Rules Verdicts Numbers Blocks Forms CheckRules CheckModel CheckDynamics.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

(* The spans of C's columns and of its rows. In them the equation is square, and the rest refers to that. *)
Record approximation := Approximation {
  column_span : span; row_span : span; near_inverse : integers; near_point : integers; distance : integers }.

Definition check_enclosed k (point : seq range) (centre spread : block k 1) := [&& size point == k,
  no_greater (column k (map low_end point)) (centre - spread) & no_greater (centre + spread) (column k (map high_end point))].

Section Checks.
Variables (k : nat) (C : block k k) (b : block k 1) (a : approximation).
Local Open Scope block_scope.
Local Notation r := (rank_of (row_span a)).

Definition equations := Sized r k (pivot_block k (column_span a)).
Definition equations_basis := Sized r k (echelon (column_span a)).
Definition rows_basis := echelon_block k (row_span a).
Definition radius := ones r 1 *m Sized 1 1 (distance a).

Definition check_approximation :=
  let A := equations *m C *m rows_basis^T in let L := Sized r r (near_inverse a) in
  let miss := absolute (identity r - L *m A) *m ones r 1 in
  let correction := absolute (L *m (A *m Sized r 1 (near_point a) + equations *m b)) in
  [&& equal (equations_basis^T *m (equations *m C)) C, equal (equations_basis^T *m (equations *m b)) b,
      check_columns (row_span a) C^T, no_greater (miss + miss) (ones r 1) & no_greater (correction + correction) radius].

Definition centre := rows_basis^T *m Sized r 1 (near_point a).
Definition spread := absolute rows_basis^T *m radius.

(* Its columns span the null space of C. *)
Definition null_block := identity k - (pivot_block k (row_span a))^T *m rows_basis.
Definition check_many := ~~ vanishes null_block && vanishes (C *m null_block).

Definition check_located point := check_enclosed point centre spread.

Definition check_error p (s : survey p) (error : range) :=
  let values := features_block p *m part_block p 0 (feature_count p) k in
  let residual := values *m centre - found_values s in let play := absolute values *m spread in
  let w := (pointwise (found_weighting s) (by_state p state_interest))^T in let total := w *m ones _ 1 in
  let sum := w *m pointwise residual residual in
  let slack := absolute w *m pointwise play (absolute residual + absolute residual + play) in
  [&& K_passed s, values_passed s, all_positive total, no_greater (column 1 [:: low_end error] *m total) (sum - slack) &
      no_greater (sum + slack) (column 1 [:: high_end error] *m total)].
End Checks.

Section Enclosures.
Variable R : realFieldType.

Definition encloses k (centre spread x : 'cV[R]_k) := forall i, `|x i 0 - centre i 0| <= spread i 0.

Lemma encloses_product k q (A : 'M_(q, k)) centre spread x :
  encloses centre spread x -> encloses (A *m centre) (sizes A *m spread) (A *m x).
Proof.
move=> near i; rewrite !mxE -sumrB; apply: le_trans (ler_norm_sum _ _ _) _; apply: ler_sum => j _.
by rewrite mxE -mulrBr normrM ler_wpM2l.
Qed.

Lemma encloses_shift k (v centre spread x : 'cV_k) : encloses centre spread x -> encloses (centre - v) spread (x - v).
Proof. by move=> near i; rewrite !mxE opprB addrA subrK. Qed.

Lemma encloses_square k (centre spread x : 'cV_k) : encloses centre spread x ->
  encloses (entrywise centre centre) (entrywise spread (sizes centre + sizes centre + spread)) (entrywise x x).
Proof.
move=> near i; rewrite !mxE; move: (x i 0) (centre i 0) (spread i 0) (near i) => y c s close.
rewrite (_ : y * y - c * c = (y - c) * (c + c + (y - c))); last by ring.
by rewrite normrM ler_pM // (le_trans (ler_normD _ _)) // lerD // ler_normD.
Qed.

Lemma encloses_between k (centre spread x : 'cV_k) i :
  encloses centre spread x -> (centre - spread) i 0 <= x i 0 <= (centre + spread) i 0.
Proof. by move=> near; rewrite !mxE -ler_distl. Qed.

(* If the rows of I - G sum to at most 1/2 in size, then G loses at most half of the largest entry of a vector. *)
Lemma near_identity r (G : 'M[R]_r) (x : 'cV_r) bound :
  (forall i, (sizes (1%:M - G) *m (const_mx 1 : 'cV_r)) i 0 *+ 2 <= 1) ->
  (forall i, `|(G *m x) i 0| *+ 2 <= bound) -> forall i, `|x i 0| <= bound.
Proof.
move=> close image i; have [j _ maximal] := @arg_maxP _ _ _ i xpredT (fun j => `|x j 0|) isT.
apply: le_trans (maximal i isT) _; rewrite -(lerD2l `|x j 0|) -mulr2n.
have : encloses 0 (`|x j 0| *: const_mx 1) x by move=> l; rewrite !mxE subr0 mulr1; apply: maximal.
move/(encloses_product (1%:M - G))/(_ j); rewrite mulmx0 -scalemxAr mulmxBl mul1mx.
move: (G *m x) (sizes _ *m _) (image j) (close j) => y miss small half; rewrite !mxE subr0 => moved.
apply: le_trans (lerD (ler_piMr (normr_ge0 _) half) small).
by rewrite mulrnAr -mulrnDl ler_pMn2r // -lerBlDr (le_trans (lerB_dist _ _)).
Qed.

Lemma squared_norm_orthogonal k (x z : 'cV[R]_k) : x^T *m z = 0 -> squared_norm (x + z) = squared_norm x + squared_norm z.
Proof.
move=> orthogonal; have mirrored : z^T *m x = 0 by rewrite -[x]trmxK -trmx_mul orthogonal trmx0.
rewrite -!form_identity !form_pairing !(pairing_addl, pairing_addr) /pairing !mulmx1 orthogonal mirrored.
by rewrite [(0 : 'M_1) 0 0]mxE addr0 add0r.
Qed.
End Enclosures.

Section Soundness.
Variables (R : realFieldType) (s : study) (a : approximation).
Local Notation value := (value R).
Local Notation k := (study_dimension s).
Local Notation u := (update_of R s).
Local Notation near := (encloses (value (centre k a)) (value (spread k a))).

Lemma approximation_checked : check_approximation (study_C s) (study_b s) a -> exists x : 'cV_k,
  [/\ @least_fixed R u x, near x & forall y : 'cV_k, @fixed R u y -> value (null_block k a) *m (y - x) = y - x].
Proof.
rewrite /least_fixed /fixed /centre /spread /null_block; cbn [update_of update_C update_b dimension].
case/and5P => /(equalP R) + /(equalP R) + /(columns_checked R) + /(no_greaterP R) + /(no_greaterP R).
rewrite -/(rows_basis k a) /radius; to_matrices.
move: (value (study_C s)) (value (study_b s)) (value (equations k a)) (value (equations_basis k a)) => C b E F.
move: (value (rows_basis k a)) (value (pivot_block k _)) (value (Sized _ _ (near_inverse a))) => B P L.
move: (value (Sized _ _ (near_point a))) (value (Sized _ _ (distance a))) => y distance.
set A := E *m C *m B^T => columns offset /(congr1 trmx); rewrite 2!trmx_mul 2!trmxK => rows miss correction.
have close i : (sizes (1%:M - L *m A) *m (const_mx 1 : 'cV_ _)) i 0 *+ 2 <= 1.
  by have := miss i 0; rewrite mxE [X in _ <= X]mxE.
have invertible : A \in unitmx.
  apply: injective_invertible => x null; apply/colP => i; apply/eqP; rewrite mxE -normr_le0.
  by apply: (near_identity close) => j; rewrite -mulmxA null mulmx0 mxE normr0 mul0rn.
have [z solves] : exists z, A *m z = - (E *m b) by exists (invmx A *m - (E *m b)); rewrite mulKVmx.
have is_fixed : C *m (B^T *m z) + b = 0.
  by rewrite -{1}columns -mulmxA [E *m C *m _]mulmxA solves mulmxN offset addNr.
have ignored x : C *m x + b = 0 -> B *m (x - B^T *m z) = 0.
  move=> fixed; have : E *m C *m P^T \in unitmx.
    by move: invertible; rewrite /A -{1}rows !mulmxA -(mulmxA _ B) unitmx_mul => /andP[].
  move/mulKmx => undo; rewrite -[LHS]undo -!(mulmxA E) [C *m P^T *m _]mulmxA rows mulmxBr.
  by rewrite (canRL (addrK b) fixed) (canRL (addrK b) is_fixed) subrr !mulmx0.
exists (B^T *m z); split; last by move=> x /ignored null; rewrite mulmxBl mul1mx -mulmxA null mulmx0 subr0.
  split=> // x /ignored null other; rewrite -[x](addrNK (B^T *m z)) addrC squared_norm_orthogonal.
    by rewrite ltrDl squared_norm_gt0 // subr_eq0.
  by rewrite trmx_mul trmxK -mulmxA null mulmx0.
have radius (i : 'I_(rank_of (row_span a))) : (const_mx 1 *m distance) i 0 = distance 0 0 :> R by rewrite mxE big_ord1 mxE mul1r.
apply: encloses_product => i; rewrite radius distrC (_ : y i 0 - z i 0 = (y - z) i 0); last by rewrite !mxE.
apply: (near_identity close) => j; rewrite -mulmxA mulmxBr solves opprK.
by have := correction j 0; rewrite radius; move: (L *m _) => v; rewrite !mxE.
Qed.

Lemma located_checked point (middle play : block k 1) x :
  check_enclosed point middle play -> encloses (value middle) (value play) x -> @located R u point x.
Proof.
case/and3P => /eqP length /(no_greaterP R) above /(no_greaterP R) under enclosed; split=> // i.
move: (above i 0) (under i 0); to_matrices; rewrite [column_of _ _ _ _ _]mxE [column_of _ _ _ _ _]mxE.
rewrite (nth_map_default low_end (Exactly 0)) (nth_map_default high_end (Exactly 0)) => low high.
by case/andP: (encloses_between i enclosed) => /(le_trans low) + /le_trans/(_ high); rewrite /within => -> ->.
Qed.

Lemma many_checked (x : 'cV_k) : check_many (study_C s) a -> @fixed R u x -> exists2 y, @fixed R u y & y != x.
Proof.
case/andP => /(vanishesP R)/eqP/matrix0Pn[i [j nonzero]] /(vanishesP R); rewrite value_product => null fixed.
exists (x + col j (value (null_block k a))).
  by rewrite /Verdicts.fixed mulmxDr colE mulmxA [update_C _ *m value _]null mul0mx addr0.
by rewrite -subr_eq0 addrC addKr; apply/matrix0Pn; exists i, 0; rewrite mxE.
Qed.

Lemma error_checked p (shared : survey p) error x : accurate R shared -> check_error k a shared error -> near x ->
  let d := value (found_weighting shared) in [/\ shrinks R p follow_on_gain, 0 < \sum_t error_weight d t &
  within error (value_error d (part p R 0 (feature_count p) k *m x))].
Proof.
move=> trusted /and5P[shrinking solved /(all_positiveP R)/(_ 0 0) + /(no_greaterP R)/(_ 0 0) + /(no_greaterP R)/(_ 0 0)].
to_matrices; rewrite value_features value_part (values_accurate trusted) //.
set w := (entrywise (value (found_weighting shared)) _)^T; set values := features _ *m _.
have weight t : w 0 t = error_weight (value (found_weighting shared)) t by rewrite 2!mxE value_by_state.
have total : (w *m (const_mx 1 : 'cV_ _)) 0 0 = \sum_t error_weight (value (found_weighting shared)) t.
  by rewrite mxE; apply: eq_bigr => t _; rewrite weight mxE mulr1.
have scaled y : (column_of R 1 [:: y] *m (w *m (const_mx 1 : 'cV_ _))) 0 0 = number R y * (w *m (const_mx 1 : 'cV_ _)) 0 0.
  by rewrite mxE big_ord1 mxE.
rewrite 2!scaled total => positive low high.
move/(encloses_product values)/(encloses_shift (target_values R p))/encloses_square/(encloses_product w).
case/(encloses_between 0)/andP => /(le_trans low) + /le_trans/(_ high).
rewrite /within /value_error mulmxA -/values; move: (values *m x - _) => residual.
rewrite (_ : (w *m _) 0 0 = \sum_t error_weight (value (found_weighting shared)) t * residual t 0 ^+ 2); last first.
  by rewrite mxE; apply: eq_bigr => t _; rewrite weight mxE.
move=> above under; split=> //; first exact: (shrinks_accurate trusted).
by rewrite ler_pdivlMr // ler_pdivrMr // above.
Qed.
End Soundness.
