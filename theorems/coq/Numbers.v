(* The machine's integers and fractions compute as the numbers that they denote do. *)

From Coq Require Import ZArith QArith.
From Bignums Require Import BigZ BigQ.
From mathcomp Require Import all_ssreflect ssralg ssrnum ssrint ssrZ zify ring.
From TDVerify Require Import Compatibility Problems Products.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Definition top (x : bigQ) : bigZ :=
  match x with BigQ.Qz a => a | BigQ.Qq a b => if BigN.eqb b BigN.zero then 0%bigZ else a end.
Definition bottom (x : bigQ) : bigZ :=
  match x with BigQ.Qz _ => 1%bigZ | BigQ.Qq _ b => if BigN.eqb b BigN.zero then 1%bigZ else BigZ.Pos b end.
Definition at_most x y := ~~ below y x.
Definition total (xs : seq bigQ) := foldr BigQ.add_norm 0%bigQ xs.

Definition is_positive (a : bigZ) := Z.lt 0 (BigZ.to_Z a).
Definition divides (a b : bigZ) := Z.divide (BigZ.to_Z a) (BigZ.to_Z b).
Definition multiple (a b : bigZ) := if BigZ.eqb a b then a else BigZ.mul a (BigZ.div b (BigZ.gcd a b)).

Lemma bottom_positive x : is_positive (bottom x).
Proof.
case: x => [a | a b] //; rewrite /bottom BigN.spec_eqb BigN.spec_0; case: Z.eqb_spec => // nonzero.
by have := BigN.spec_pos b; rewrite /is_positive /=; lia.
Qed.

Lemma multiple_common a b : is_positive a -> is_positive b ->
  [/\ is_positive (multiple a b), divides a (multiple a b) & divides b (multiple a b)].
Proof.
rewrite /multiple /is_positive /divides BigZ.spec_eqb; case: Z.eqb_spec => [-> | _] a_gt0 b_gt0.
  by split=> //; apply: Z.divide_refl.
rewrite BigZ.spec_mul BigZ.spec_div BigZ.spec_gcd; move: (BigZ.to_Z a) (BigZ.to_Z b) a_gt0 b_gt0 => x y.
have := Z.gcd_nonneg x y; case: (Z.gcd_divide_l x y) (Z.gcd_divide_r x y) => u + [v]; move: (Z.gcd x y) => g -> -> *.
by rewrite Z.div_mul; [split; [nia | exists v; lia | exists u; lia] | lia].
Qed.

Section Numbers.
Variable R : realFieldType.
Local Notation integer := (integer R).
Local Notation rational := (rational R).
Local Notation number := (number R).

Lemma integer_add a b : integer (Z.add a b) = integer a + integer b.
Proof. by rewrite /Problems.integer -intrD; congr (_%:~R); lia. Qed.

Lemma integer_mul a b : integer (Z.mul a b) = integer a * integer b.
Proof. by rewrite /Problems.integer -intrM; congr (_%:~R); lia. Qed.

Lemma integer_opp a : integer (Z.opp a) = - integer a.
Proof. by rewrite /Problems.integer -mulrNz; congr (_%:~R); lia. Qed.

Lemma integer_lt a b : (integer a < integer b) = Z.ltb a b.
Proof. by rewrite ltr_int; lia. Qed.

Lemma integer_eq a b : (integer a == integer b) = Z.eqb a b.
Proof. by rewrite eqr_int; lia. Qed.

Lemma integer_gt0 q : 0 < integer (Zpos q).
Proof. by rewrite (integer_lt Z0). Qed.

Definition whole (a : bigZ) : R := integer (BigZ.to_Z a).

Lemma whole0 : whole 0%bigZ = 0. Proof. by []. Qed.
Lemma whole1 : whole 1%bigZ = 1. Proof. by []. Qed.

Lemma whole_add a b : whole (BigZ.add a b) = whole a + whole b.
Proof. by rewrite /whole BigZ.spec_add integer_add. Qed.

Lemma whole_mul a b : whole (BigZ.mul a b) = whole a * whole b.
Proof. by rewrite /whole BigZ.spec_mul integer_mul. Qed.

Lemma whole_quick a b : whole (quick_product a b) = whole a * whole b.
Proof. by rewrite /whole quick_product_spec integer_mul. Qed.

Lemma whole_opp a : whole (BigZ.opp a) = - whole a.
Proof. by rewrite /whole BigZ.spec_opp integer_opp. Qed.

Lemma whole_abs a : whole (BigZ.abs a) = `|whole a|.
Proof. by rewrite /whole BigZ.spec_abs /Problems.integer -intr_norm; congr (_%:~R); lia. Qed.

Lemma whole_lt a b : BigZ.ltb a b = (whole a < whole b).
Proof. by rewrite BigZ.spec_ltb integer_lt. Qed.

Lemma whole_eq a b : BigZ.eqb a b = (whole a == whole b).
Proof. by rewrite BigZ.spec_eqb integer_eq. Qed.

Lemma whole_gt0 a : is_positive a -> 0 < whole a.
Proof. by rewrite (integer_lt Z0) => /Z.ltb_lt. Qed.

Lemma whole_div a b : is_positive a -> divides a b -> whole (BigZ.div b a) = whole b / whole a.
Proof.
move=> a_gt0 [c product]; rewrite /whole BigZ.spec_div product Z.div_mul; last by move: a_gt0; rewrite /is_positive; lia.
by rewrite integer_mul mulfK // gt_eqF // whole_gt0.
Qed.

Lemma number_as_quotient x : number x = whole (top x) / whole (bottom x).
Proof.
have := bottom_positive x; case: x => [a | a b] //; rewrite /Problems.number /BigQ.to_Q /top /bottom.
by case: ifP => // _ b_gt0; rewrite /Problems.rational [Qden _]/= Z2Pos.id.
Qed.

Lemma rational_eq x y : (rational x == rational y) = Z.eqb (Z.mul (Qnum x) (Zpos (Qden y))) (Z.mul (Qnum y) (Zpos (Qden x))).
Proof. by rewrite eqr_div ?(gt_eqF (integer_gt0 _)) // -!integer_mul integer_eq. Qed.

Lemma rational_same x y : Qeq x y -> rational x = rational y.
Proof. by move=> same; apply/eqP; rewrite rational_eq; apply/Z.eqb_eq. Qed.

Lemma number0 : number 0%bigQ = 0.
Proof. by rewrite number_as_quotient whole0 mul0r. Qed.

Lemma number1 : number 1%bigQ = 1.
Proof. by rewrite number_as_quotient whole1 divr1. Qed.

Lemma number_add x y : number (BigQ.add_norm x y) = number x + number y.
Proof.
rewrite [LHS](rational_same (BigQ.spec_add_norm x y)) /Problems.number /Problems.rational.
by rewrite addf_div ?(gt_eqF (integer_gt0 _)) // -!integer_mul -integer_add.
Qed.

Lemma number_mul x y : number (BigQ.mul_norm x y) = number x * number y.
Proof. by rewrite [LHS](rational_same (BigQ.spec_mul_norm x y)) mulf_div -!integer_mul. Qed.

Lemma number_opp x : number (BigQ.opp x) = - number x.
Proof. by rewrite [LHS](rational_same (BigQ.spec_opp x)) -mulNr -integer_opp. Qed.

Lemma number_sub x y : number (BigQ.sub_norm x y) = number x - number y.
Proof. by rewrite number_add number_opp. Qed.

Lemma number_eq x y : BigQ.eq_bool x y = (number x == number y).
Proof.
rewrite BigQ.spec_eq_bool rational_eq; apply/idP/idP => [/Qeq_bool_iff/Z.eqb_eq // | /Z.eqb_eq].
by move/Qeq_bool_iff.
Qed.

Lemma number_lt x y : below x y = (number x < number y).
Proof.
rewrite ltr_pdivrMr ?integer_gt0 // mulrAC ltr_pdivlMr ?integer_gt0 // -!integer_mul integer_lt.
by rewrite /below BigQ.spec_compare.
Qed.

Lemma number_le x y : at_most x y = (number x <= number y).
Proof. by rewrite /at_most number_lt leNgt. Qed.

Lemma number_size x : number (size_of x) = `|number x|.
Proof. by rewrite /size_of number_lt number0; case: ltrgt0P => [||->]; rewrite ?number_opp. Qed.

Lemma number_total xs : number (total xs) = \sum_(x <- xs) number x.
Proof. by elim: xs => [|x xs IH]; rewrite ?big_nil ?number0 // big_cons -IH -number_add. Qed.
End Numbers.

(* Proofs use the lemmas above, and must never unfold the arithmetic. *)
Global Opaque BigZ.add BigZ.mul BigZ.opp BigZ.abs BigZ.div BigZ.gcd BigZ.ltb BigZ.eqb.
Global Opaque BigQ.add_norm BigQ.sub_norm BigQ.mul_norm BigQ.opp BigQ.eq_bool BigQ.compare.
