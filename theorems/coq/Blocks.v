(* Matrices that Coq can compute with: lists of integers over one denominator. Each operation comes with the lemma
   that it computes the matrix operation of the same name. The sizes are in the type, and missing entries are 0. *)

From Coq Require Import ZArith.
From Bignums Require Import BigZ BigQ.
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix.
From TDVerify Require Import Statements Problems Rules Products Numbers.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

(* A matrix as a witness gives it. *)
Record integers := Integers { common : bigZ; numerators : seq (seq bigZ) }.
Record block (a b : nat) := Sized { contents :> integers }.

Definition denominator (A : integers) := if BigZ.ltb 0 (common A) then common A else 1%bigZ.
Definition line (A : integers) i := nth [::] (numerators A) i.
Definition at_place (row : seq bigZ) j := nth 0%bigZ row j.

(* Partial application is deliberate: "f i" looks its rows up once. *)
Definition build a b bottom (f : nat -> nat -> bigZ) : block a b :=
  Sized a b (Integers bottom (mkseq (fun i => mkseq (f i) b) a)).

(* The first entries of a row, in one pass. *)
Fixpoint padded count (row : seq bigZ) := if count is more.+1 then head 0%bigZ row :: padded more (behead row) else [::].

Definition times (x y : bigZ) :=
  if BigZ.eqb x 0 || BigZ.eqb y 0 then 0%bigZ else if BigZ.eqb x 1 then y else if BigZ.eqb y 1 then x else quick_product x y.

(* Products of long numbers take nearly all the time. So the entries of a row that are not 0 are sorted, each with its
   place, and a run of equal ones takes one product. *)
Definition sorted_entries count row :=
  sort (fun u v => ~~ BigZ.ltb v.2 u.2) [seq u <- zip (iota 0 count) (padded count row) | ~~ BigZ.eqb u.2 0].

Fixpoint dot (factor run : bigZ) (entries : seq (nat * bigZ)) (ys : seq bigZ) := if entries is (place, x) :: rest then
    if BigZ.eqb x factor then dot factor (BigZ.add run (at_place ys place)) rest ys
    else BigZ.add (times factor run) (dot x (at_place ys place) rest ys)
  else times factor run.

Definition fractions a b (rows : seq (seq bigQ)) : block a b :=
  let shared := foldr (fun x rest => multiple rest (bottom x)) 1%bigZ [seq x <- flatten rows | ~~ BigZ.eqb (bottom x) 1] in
  let scaled x := if BigZ.eqb (top x) 0 then 0%bigZ else BigZ.mul (top x) (BigZ.div shared (bottom x)) in
  Sized a b (Integers shared (map (map scaled) rows)).

Definition column a (xs : seq bigQ) := fractions a 1 [seq [:: x] | x <- xs].
Definition indicator a b (f : nat -> nat -> bool) := build a b 1 (fun i => let g := f i in fun j => if g j then 1%bigZ else 0%bigZ).
Definition sparse a b (row : nat -> seq bool) : block a b :=
  Sized a b (Integers 1 (mkseq (fun i => [seq if x : bool then 1%bigZ else 0%bigZ | x <- row i]) a)).
Definition zeros a b := indicator a b (fun _ _ => false).
Definition ones a b := indicator a b (fun _ _ => true).
Definition identity a := indicator a a eqn.

Section Operations.
Variables a b c : nat.
Implicit Types A B : block a b.

Definition zipped bottom (f : bigZ -> bigZ -> bigZ) A B : block a b :=
  Sized a b (Integers bottom (mkseq (fun i => [seq f x.1 x.2 | x <- zip (padded b (line A i)) (padded b (line B i))]) a)).
Definition mapped bottom (f : bigZ -> bigZ) A := zipped bottom (fun x _ => f x) A A.

Definition negated A := mapped (denominator A) BigZ.opp A.
Definition absolute A := mapped (denominator A) BigZ.abs A.
Definition pointwise A B := zipped (BigZ.mul (denominator A) (denominator B)) times A B.

Definition plus A B := let u := denominator A in let v := denominator B in
  if BigZ.eqb u v then zipped u BigZ.add A B else zipped (BigZ.mul u v) (fun x y => BigZ.add (times x v) (times y u)) A B.
Definition minus A B := plus A (negated B).

(* For long sums of terms whose denominators are nearly the same. *)
Definition plus_alike A B := let shared := multiple (denominator A) (denominator B) in
  let u := BigZ.div shared (denominator A) in let v := BigZ.div shared (denominator B) in
  zipped shared (fun x y => BigZ.add (times x u) (times y v)) A B.

Definition rows_weighted (w : block a 1) A := build a b (BigZ.mul (denominator w) (denominator A))
  (fun i => let x := at_place (line w i) 0 in let y := line A i in fun j => times x (at_place y j)).

Definition rows_picked (f : nat -> nat) A := build c b (denominator A) (fun i => at_place (line A (f i))).

Definition transposed A : block b a :=
  Sized b a (Integers (denominator A) (mkseq (fun j => [seq at_place row j | row <- numerators A]) b)).

Definition every (test : bigZ -> bool) A :=
  all (fun i => all test (padded b (line A i))) (iota 0 a).
Definition vanishes := every (fun x => BigZ.eqb x 0).
Definition all_positive := every (BigZ.ltb 0).
Definition none_negative := every (fun x => ~~ BigZ.ltb x 0).
Definition equal A B := vanishes (minus A B).
Definition no_greater A B := none_negative (minus B A).
End Operations.

Definition product a b c (A : block a b) (B : block b c) := let columns := transposed B in
  build a c (BigZ.mul (denominator A) (denominator B))
    (fun i => let x := sorted_entries b (line A i) in fun j => dot 0 0 x (line columns j)).
Definition summed a b (terms : seq (block a b)) := foldr (@plus_alike a b) (zeros a b) terms.

Declare Scope block_scope.
Delimit Scope block_scope with block.
Bind Scope block_scope with block.
Notation "A + B" := (plus A B) : block_scope.
Notation "A - B" := (minus A B) : block_scope.
Notation "- A" := (negated A) : block_scope.
Notation "A *m B" := (product A B) : block_scope.
Notation "A ^T" := (transposed A) : block_scope.

Lemma denominator_positive A : is_positive (denominator A).
Proof. by rewrite /denominator BigZ.spec_ltb; case: Z.ltb_spec. Qed.

Lemma all_below count f : reflect (forall i : 'I_count, f (i : nat) : bool) (all f (iota 0 count)).
Proof.
apply: (iffP allP) => [holds i | holds i]; first by rewrite holds // mem_iota /= add0n.
by rewrite mem_iota /= add0n => small; apply: (holds (Ordinal small)).
Qed.

Lemma nth_map_default (S T : Type) (f : S -> T) x xs i : nth (f x) (map f xs) i = f (nth x xs i).
Proof. by elim: xs i => [|y xs IH] [|i] /=. Qed.

Lemma padded_entries count row : padded count row = mkseq (at_place row) count.
Proof.
elim: count row => //= count IH row; rewrite IH /mkseq /= (iotaDl 1 0) -map_comp; congr (_ :: _); try by case: row.
by apply: eq_map => i; apply: nth_behead.
Qed.

Section Values.
Variable R : realFieldType.
Local Notation whole := (whole R).

Definition value a b (A : block a b) : 'M[R]_(a, b) := \matrix_(i, j) (whole (at_place (line A i) j) / whole (denominator A)).
Definition sizes a b (A : 'M[R]_(a, b)) := \matrix_(i, j) `|A i j|.

Let bottom_gt0 A : 0 < whole (denominator A). Proof. exact/whole_gt0/denominator_positive. Qed.
Let bottom_neq0 A : whole (denominator A) != 0. Proof. by rewrite gt_eqF. Qed.

Lemma denominator_kept x rows : 0 < whole x -> denominator (Integers x rows) = x.
Proof. by rewrite /denominator (whole_lt R) => ->. Qed.

Lemma value_build a b x f i j : 0 < whole x -> value (build a b x f) i j = whole (f i j) / whole x.
Proof. by move=> x_gt0; rewrite mxE denominator_kept // /line /at_place /= !nth_mkseq. Qed.

Lemma value_zipped a b x f (A B : block a b) i j : 0 < whole x ->
  value (zipped x f A B) i j = whole (f (at_place (line A i) j) (at_place (line B i) j)) / whole x.
Proof.
move=> x_gt0; rewrite mxE denominator_kept // {1}/line /= nth_mkseq // !padded_entries zip_map -map_comp.
by rewrite {1}/at_place nth_mkseq.
Qed.

Lemma whole_times x y : whole (times x y) = whole x * whole y.
Proof.
rewrite /times !(whole_eq R) whole0 whole1 -mulf_eq0; case: eqP => [-> // | _].
by case: eqP => [-> | _]; [rewrite mul1r | case: eqP => [-> | _]; [rewrite mulr1 | rewrite whole_quick]].
Qed.

Lemma whole_runs factor run entries ys :
  whole (dot factor run entries ys) = whole factor * whole run + \sum_(u <- entries) whole u.2 * whole (at_place ys u.1).
Proof.
elim: entries factor run => [|[place x] rest IH] factor run; cbn [dot]; first by rewrite big_nil addr0 whole_times.
rewrite big_cons (whole_eq R); cbn [fst snd]; case: eqP => [-> | _]; first by rewrite IH whole_add mulrDr addrA.
by rewrite whole_add whole_times IH.
Qed.

Lemma whole_dot count xs ys :
  whole (dot 0 0 (sorted_entries count xs) ys) = \sum_(i < count) whole (at_place xs i) * whole (at_place ys i).
Proof.
rewrite whole_runs whole0 mul0r add0r /sorted_entries padded_entries -{1}[iota 0 count]map_id zip_map.
rewrite filter_map sort_map big_map (perm_big _ (permEl (perm_sort _ _))) big_filter big_mkcond.
rewrite -{1}[count]subn0 big_mkord; apply: eq_bigr => i _ /=.
by rewrite (whole_eq R) whole0; case: eqP => // ->; rewrite mul0r.
Qed.

Lemma value_fractions a b rows : value (fractions a b rows) = matrix_of R a b rows.
Proof.
rewrite /fractions; move shared_is: (foldr _ _ _) => shared; cbv zeta; set scaled := (X in map (map X)).
have [shared_gt0 multiples] : is_positive shared /\ forall x, List.In x (flatten rows) -> divides (bottom x) shared.
  rewrite -shared_is {shared_is scaled}; elim: (flatten rows) => [|x xs [rest_gt0 IH]] //=.
  rewrite BigZ.spec_eqb; case: Z.eqb_spec => [one | _] /=.
    by split=> // y [<- | /IH //]; rewrite /divides one; apply: Z.divide_1_l.
  have [? extends ?] := multiple_common rest_gt0 (bottom_positive x).
  by split=> // y [<- // | /IH earlier]; apply: Z.divide_trans extends.
apply/matrixP => i j; rewrite !mxE denominator_kept ?whole_gt0 // /line /at_place /=.
rewrite (nth_map_default (map scaled) [::]) (nth_map_default scaled 0%bigQ); set x := nth _ _ j.
have listed : x = 0%bigQ \/ List.In x (flatten rows).
  rewrite {multiples}/x; elim: (rows) (i : nat) => [|row rest IH] [|i'] /=; rewrite ?nth_nil; try by left.
    by elim: row (j : nat) => [|y row IHrow] [|j'] /=; try tauto; case: (IHrow j'); tauto.
  by case: (IH i') => ?; [left | right; apply/List.in_or_app; right].
rewrite number_as_quotient /scaled (whole_eq R) whole0; case: eqP => [-> | nonzero]; first by rewrite whole0 !mul0r.
case: listed nonzero => [-> // | /multiples divisor _]; rewrite whole_mul whole_div //; last exact: bottom_positive.
by rewrite -mulrA; congr (_ * _); rewrite mulrAC divff ?mul1r // gt_eqF ?whole_gt0.
Qed.

Lemma value_column a xs : value (column a xs) = column_of R a xs.
Proof.
rewrite value_fractions; apply/colP => i; rewrite !mxE; congr (number R _).
by elim: xs (i : nat) => [|x xs IH] [|i'] //=.
Qed.

Lemma value_indicator a b f : value (indicator a b f) = \matrix_(i, j) (f i j)%:R.
Proof. by apply/matrixP => i j; rewrite value_build whole1 ?ltr01 // divr1 mxE; cbv beta zeta; case: (f i j). Qed.

Lemma value_sparse a b row : value (sparse a b row) = \matrix_(i, j) (nth false (row i) j)%:R.
Proof.
apply/matrixP => i j; rewrite !mxE denominator_kept whole1 ?ltr01 // divr1 /line /at_place /= nth_mkseq //.
by rewrite (nth_map_default (fun x : bool => if x then _ else _) false); case: ifP.
Qed.

Lemma value_zeros a b : value (zeros a b) = 0.
Proof. by apply/matrixP => i j; rewrite value_indicator !mxE. Qed.

Lemma value_ones a b : value (ones a b) = const_mx 1.
Proof. by apply/matrixP => i j; rewrite value_indicator !mxE. Qed.

Lemma value_identity a : value (identity a) = 1%:M.
Proof. by apply/matrixP => i j; rewrite value_indicator !mxE. Qed.

Section Operations.
Variables a b : nat.
Implicit Types A B : block a b.

Lemma value_negated A : value (- A) = - value A.
Proof. by apply/matrixP => i j; rewrite value_zipped // !mxE whole_opp mulNr. Qed.

Lemma value_absolute A : value (absolute A) = sizes (value A).
Proof. by apply/matrixP => i j; rewrite value_zipped // !mxE whole_abs normf_div (gtr0_norm (bottom_gt0 A)). Qed.

Lemma value_pointwise A B : value (pointwise A B) = entrywise (value A) (value B).
Proof. by apply/matrixP => i j; rewrite value_zipped whole_mul ?mulr_gt0 // !mxE whole_times mulf_div. Qed.

Lemma value_plus A B : value (A + B) = value A + value B.
Proof.
apply/matrixP => i j; rewrite /plus (whole_eq R); case: eqP => [same | _].
  by rewrite value_zipped // !mxE whole_add -same mulrDl.
by rewrite value_zipped whole_mul ?mulr_gt0 // !mxE whole_add !whole_times addf_div.
Qed.

Lemma value_minus A B : value (A - B) = value A - value B.
Proof. by rewrite value_plus value_negated. Qed.

Lemma value_plus_alike A B : value (plus_alike A B) = value A + value B.
Proof.
have [/(whole_gt0 R) shared_gt0 ? ?] := multiple_common (denominator_positive A) (denominator_positive B).
apply/matrixP => i j; rewrite value_zipped // !mxE whole_add !whole_times !whole_div //; try exact: denominator_positive.
by rewrite !(mulrCA _ (whole (multiple _ _))) -mulrDr mulrAC divff ?mul1r // gt_eqF.
Qed.

Lemma value_rows_weighted w A : value (rows_weighted w A) = diag (entries (value w)) *m value A.
Proof.
by apply/matrixP => i j; rewrite value_build whole_mul ?mulr_gt0 // mul_diag_mx /entries !mxE whole_times mulf_div.
Qed.

Lemma value_rows_picked c f (g : 'I_c -> 'I_a) A :
  (forall i : 'I_c, f (i : nat) = g i :> nat) -> value (rows_picked c f A) = \matrix_(i, j) value A (g i) j.
Proof. by move=> same; apply/matrixP => i j; rewrite value_build // !mxE same. Qed.

Lemma transposed_entry A i (j : 'I_b) : at_place (line (transposed A) j) i = at_place (line A i) j.
Proof. by rewrite /line /= nth_mkseq // -(nth_map_default (at_place^~ j)) /at_place nth_nil. Qed.

Lemma value_transposed A : value A^T = (value A)^T.
Proof. by apply/matrixP => j i; rewrite !mxE transposed_entry denominator_kept. Qed.

Lemma everyP test A : reflect (forall (i : 'I_a) (j : 'I_b), test (at_place (line A i) j) : bool) (every test A).
Proof.
apply: (iffP (all_below _ _)) => holds i; first by move: (holds i); rewrite padded_entries all_map => /all_below.
by rewrite padded_entries all_map; apply/all_below => j; apply: holds.
Qed.

Lemma vanishesP A : reflect (value A = 0) (vanishes A).
Proof.
have entry (i : 'I_a) (j : 'I_b) : BigZ.eqb (at_place (line A i) j) 0 = (value A i j == 0).
  by rewrite (whole_eq R) mxE mulf_eq0 invr_eq0 (negbTE (bottom_neq0 A)) orbF.
apply: (iffP (everyP _ _)) => [zero | zero i j]; last by rewrite entry zero mxE.
by apply/matrixP => i j; rewrite [RHS]mxE; apply/eqP; rewrite -entry.
Qed.

Lemma positive_entry A (i : 'I_a) (j : 'I_b) : BigZ.ltb 0 (at_place (line A i) j) = (0 < value A i j).
Proof. by rewrite (whole_lt R) mxE pmulr_lgt0 ?invr_gt0. Qed.

Lemma all_positiveP A : all_positive A -> forall i j, 0 < value A i j.
Proof. by move=> /everyP holds i j; rewrite -positive_entry. Qed.

Lemma none_negativeP A : none_negative A -> forall i j, 0 <= value A i j.
Proof. by move=> /everyP holds i j; rewrite mxE pmulr_lge0 ?invr_gt0 // leNgt -(whole0 R) -whole_lt. Qed.
End Operations.

Lemma equalP a b (A B : block a b) : reflect (value A = value B) (equal A B).
Proof. by apply: (iffP (vanishesP _)); rewrite value_minus; [apply: subr0_eq | move->; apply: subrr]. Qed.

Lemma no_greaterP a b (A B : block a b) : no_greater A B -> forall i j, value A i j <= value B i j.
Proof. by move=> /none_negativeP holds i j; have := holds i j; rewrite value_minus 2!mxE [X in _ + X]mxE subr_ge0 mxE. Qed.

Lemma value_product a b c (A : block a b) (B : block b c) : value (A *m B) = value A *m value B.
Proof.
apply/matrixP => i j; rewrite value_build whole_mul ?mulr_gt0 // mxE whole_dot mulr_suml.
by apply: eq_bigr => l _; rewrite transposed_entry !mxE mulf_div.
Qed.

Lemma value_summed a b (terms : seq (block a b)) : value (summed terms) = \sum_(A <- terms) value A.
Proof. by elim: terms => [|A rest IH]; rewrite ?big_nil ?value_zeros // big_cons -IH -value_plus_alike. Qed.
End Values.

(* Pushes "value" through the operations. Matching on syntax keeps Coq from unfolding one in search of another. *)
Ltac to_matrices := repeat match goal with
  | |- context [@value ?R _ _ ?X] => lazymatch X with
    | product ?A ?B => rewrite -> (value_product R A B)
    | transposed ?A => rewrite -> (value_transposed R A)
    | plus ?A ?B => rewrite -> (value_plus R A B)
    | minus ?A ?B => rewrite -> (value_minus R A B)
    | negated ?A => rewrite -> (value_negated R A)
    | plus_alike ?A ?B => rewrite -> (value_plus_alike R A B)
    | absolute ?A => rewrite -> (value_absolute R A)
    | pointwise ?A ?B => rewrite -> (value_pointwise R A B)
    | rows_weighted ?w ?A => rewrite -> (value_rows_weighted R w A)
    | identity ?a => rewrite -> (value_identity R a)
    | ones ?a ?b => rewrite -> (value_ones R a b)
    | zeros ?a ?b => rewrite -> (value_zeros R a b)
    | column ?a ?xs => rewrite -> (value_column R a xs)
    | fractions ?a ?b ?rows => rewrite -> (value_fractions R a b rows)
    end
  end.

Global Opaque value product transposed plus minus negated plus_alike absolute pointwise rows_weighted rows_picked.
Global Opaque fractions column indicator sparse every.
