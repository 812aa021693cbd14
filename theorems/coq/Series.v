(* Sequences and series of numbers: comparison, condensation and Chung's lemma. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix.
From TDVerify Require Import Compatibility Arithmetic Statements RunStatements Limits.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Lemma eventually_always (P : nat -> Prop) : (forall t, P t) -> eventually P.
Proof. by exists 0%N. Qed.

Lemma eventually_and P Q : eventually P -> eventually Q -> eventually (fun t => P t /\ Q t).
Proof. by move=> [N p] [M q]; exists (maxn N M) => t; rewrite geq_max => /andP[/p ? /q]. Qed.

Lemma eventually_implies (P Q : nat -> Prop) : eventually P -> (forall t, P t -> Q t) -> eventually Q.
Proof. by move=> [N p] implies; exists N => t /p/implies. Qed.

Lemma eventually_onwards P : eventually P -> eventually (fun N => forall t, (N <= t)%N -> P t).
Proof. by move=> [N p]; exists N => M late t /(leq_trans late)/p. Qed.

Lemma eventually_once P : eventually P -> exists t, P t.
Proof. by case=> N p; exists N; apply: p. Qed.

Lemma induction_from N (P : nat -> Prop) :
  P N -> (forall t, (N <= t)%N -> P t -> P t.+1) -> forall t, (N <= t)%N -> P t.
Proof. by move=> base step t /subnK<-; elim: (t - N)%N => // j; apply/step/leq_addl. Qed.

Section Series.
Variable R : realFieldType.
Implicit Types (v r a : nat -> R) (eps : R).

Lemma half_positive eps : 0 < eps -> 0 < eps / 2%:R.
Proof. by lra. Qed.

(* Any c has a positive multiple below eps. *)
Lemma small_multiple (c eps : R) : 0 < eps -> exists x, [/\ 0 < x, x <= 1 & c * x <= eps].
Proof.
move=> eps_gt0; have c_le := ler_norm c; have size_ge0 := normr_ge0 c; have positive : 0 < `|c| + eps by lra.
by exists (eps / (`|c| + eps)); rewrite divr_gt0 // mulrA !ler_pdivrMr //; split=> //; nra.
Qed.

Lemma term_le_sum (I : finType) (f : I -> R) i : (forall j, 0 <= f j) -> f i <= \sum_j f j.
Proof. by move=> f_ge0; rewrite (bigD1 i) //= lerDl sumr_ge0. Qed.

Lemma finitely_many_bounded (I : finType) (f : I -> R) : exists2 bound, 1 <= bound & forall i, `|f i| <= bound.
Proof.
exists (1 + \sum_i `|f i|) => [|i]; first by rewrite lerDl sumr_ge0.
by rewrite ler_wpDl ?ler01 // (@term_le_sum _ (fun i => `|f i|)).
Qed.

Lemma summable_add r r' : summable r -> summable r' -> summable (fun t => r t + r' t).
Proof.
move=> tails tails' eps /half_positive half.
apply: (eventually_implies (eventually_and (tails _ half) (tails' _ half))) => N [small small'] M.
by rewrite big_split /=; move: (small M) (small' M); lra.
Qed.

(* The comparison test. *)
Lemma summable_compare c r r' :
  0 <= c -> eventually (fun t => r' t <= c * r t) -> summable r -> summable r'.
Proof.
move=> c_ge0 /eventually_onwards below tails eps /(small_multiple c)[x [x_gt0 _ fits]].
apply: (eventually_implies (eventually_and below (tails _ x_gt0))) => N [termwise small] M.
apply: le_trans fits; apply: le_trans (ler_wpM2l c_ge0 (small M)).
by rewrite mulr_sumr; apply: ler_sum_nat => t /andP[/termwise].
Qed.

Lemma summable_le r r' : (forall t, r' t <= r t) -> summable r -> summable r'.
Proof. by move=> below; apply: (summable_compare ler01); apply: eventually_always => t; rewrite mul1r. Qed.

Lemma summable_tends_to_zero r : summable r -> tends_to_zero r.
Proof. by move=> tails eps /tails small; apply: (eventually_implies small) => N /(_ N.+1); rewrite big_nat1. Qed.

Lemma summable_shift r : summable r -> summable (fun t => r t.+1).
Proof. by move=> tails eps /tails[N small]; exists N => t /leqW/small/(_ _.+1) + M => /(_ M); rewrite big_add1. Qed.

(* The differences of a sequence that tends to 0 telescope. *)
Lemma summable_differences v : (forall t, 0 <= v t) -> tends_to_zero v -> summable (fun t => v t - v t.+1).
Proof.
move=> v_ge0 limit eps eps_gt0; apply: (eventually_implies (limit _ eps_gt0)) => N small M.
have [empty | /ltnW ordered] := leqP M N; first by rewrite big_geq // ltW.
by under eq_bigr do rewrite -opprB; rewrite sumrN telescope_sumr //; move: (v_ge0 M); lra.
Qed.

(* More terms that are not negative make a larger sum. *)
Lemma sum_widen r low N M high : (forall t, 0 <= r t) -> (low <= N)%N -> (M <= high)%N ->
  \sum_(N <= t < M) r t <= \sum_(low <= t < high) r t.
Proof.
move=> r_ge0 below above; have [empty | /ltnW ordered] := leqP M N; first by rewrite big_geq // sumr_ge0.
rewrite [X in _ <= X](@big_cat_nat _ _ _ N) ?(leq_trans ordered) //= (@big_cat_nat _ _ _ M N high) //=.
by rewrite ler_wpDl ?lerDl ?sumr_ge0.
Qed.

(** A product of factors 1 - a is at most 1 / (1 + the sum of the a). These two lemmas are the step and the end. *)

Lemma product_step (a total x x' bound : R) : 0 <= a <= 1 -> 0 <= total -> 0 <= bound ->
  x' <= (1 - a) * x -> x * (1 + total) <= bound -> x' * (1 + (total + a)) <= bound.
Proof.
case/andP => a_ge0 a_le1 total_ge0 bound_ge0 step before; have [x_ge0 | x_lt0] := lerP 0 x.
  by have := mulr_ge0 x_ge0 a_ge0; nra.
have : x' <= 0 by nra.
by nra.
Qed.

Lemma product_end (x total bound eps : R) :
  0 < eps -> 0 <= total -> bound / eps <= total -> x * (1 + total) <= bound -> x <= eps.
Proof. by move=> eps_gt0 total_ge0; rewrite ler_pdivrMr //; nra. Qed.

(* Chung's lemma: v tends to 0 if it is pulled below every eps by steps of infinite sum, but for summable errors r. *)
Lemma chung v a r : (forall t, 0 <= a t) -> (forall t, 0 <= r t) -> sums_to_infinity a -> summable r ->
  (forall eps, 0 < eps -> eventually (fun t => a t <= 1 /\ v t.+1 <= (1 - a t) * v t + a t * eps + r t)) ->
  tends_to_zero v.
Proof.
move=> a_ge0 r_ge0 infinite tails drift eps eps_gt0; have third : 0 < eps / 3%:R by lra.
have [N [step small]] := eventually_once (eventually_and (eventually_onwards (drift _ third)) (tails _ third)).
have bound : forall M, (N <= M)%N ->
    (v M - eps / 3%:R - \sum_(N <= t < M) r t) * (1 + \sum_(N <= t < M) a t) <= `|v N - eps / 3%:R|.
  apply: induction_from => [|t late]; first by rewrite !big_geq // subr0 addr0 mulr1 ler_norm.
  have [a_le1 falls] := step t late; rewrite !big_nat_recr //=; apply: product_step; rewrite ?a_ge0 ?sumr_ge0 //.
  have : 0 <= a t * \sum_(N <= u < t) r u by rewrite mulr_ge0 ?sumr_ge0.
  by lra.
apply: (eventually_implies (eventually_and (ex_intro _ N bound) (infinite N (`|v N - eps / 3%:R| / (eps / 3%:R))))).
move=> t [shrunk long]; have := product_end third (sumr_ge0 _ (fun t _ => a_ge0 t)) long shrunk.
by move: (small t) => {shrunk long}; lra.
Qed.
End Series.

Section Geometric.
Variable R : archimedean_field.
Implicit Type r : nat -> R.

(* A geometric sequence falls below every eps. *)
Lemma powers_small (scale rho eps : R) : 0 < rho < 1 -> 0 < eps -> eventually (fun t => scale * rho ^+ t <= eps).
Proof.
case/andP => rho_gt0 rho_lt1 eps_gt0.
by apply: (eventually_implies (powers_vanish scale eps_gt0 rho_gt0 rho_lt1)) => t /ltW.
Qed.

Lemma geometric_summable (scale rho : R) : 0 <= scale -> 0 < rho < 1 -> summable (fun t => scale * rho ^+ t).
Proof.
move=> scale_ge0 in_range; have /andP[/ltW rho_ge0] := in_range; rewrite -subr_gt0 => gap.
apply: (summable_le _ (@summable_differences _ (fun t => scale / (1 - rho) * rho ^+ t) _ _)) => [t | t | eps].
- by rewrite exprS -{1}(divfK (lt0r_neq0 gap) scale); lra.
- by rewrite mulr_ge0 ?exprn_ge0 // divr_ge0 // ltW.
exact: powers_small.
Qed.

(* Cauchy's condensation: the terms from Q^k to Q^(k + 1) add up to Q c rho^k at most. *)
Lemma condensation r (Q : nat) (c rho : R) : (1 < Q)%N -> 0 <= c -> 0 < rho < 1 -> (forall t, 0 <= r t) ->
  (forall k t, (Q ^ k <= t)%N -> r t * (Q ^ k)%:R <= c * rho ^+ k) -> summable r.
Proof.
move=> Q_gt1 c_ge0 in_range r_ge0 bound eps eps_gt0; have /andP[/ltW rho_ge0 _] := in_range.
have block k : \sum_(Q ^ k <= t < Q ^ k.+1) r t <= Q%:R * c * rho ^+ k.
  have positive : 0 < (Q ^ k)%:R :> R by rewrite ltr0n expn_gt0 (ltnW Q_gt1).
  rewrite -mulrA -(ler_pM2r positive) mulr_suml mulrAC -natrM -expnS mulr_natl.
  apply: le_trans (ler_sum_nat (fun t inside => bound k t (andP inside).1)) _.
  by rewrite sumr_const_nat ler_wpMn2l ?leq_subr // mulr_ge0 ?exprn_ge0.
have [k tail] := eventually_once (geometric_summable (mulr_ge0 (ler0n _ Q) c_ge0) in_range eps_gt0).
have blocks : forall j, (k <= j)%N -> \sum_(Q ^ k <= t < Q ^ j) r t <= \sum_(k <= i < j) Q%:R * c * rho ^+ i.
  apply: induction_from => [|j late IH]; first by rewrite !big_geq.
  rewrite [X in _ <= X]big_nat_recr //; apply: le_trans (lerD IH (block j)).
  by rewrite -big_cat_nat ?leq_exp2l.
exists (Q ^ k)%N => N late M; apply: le_trans (tail (k + M)%N); apply: le_trans (blocks _ (leq_addr M k)).
by apply: sum_widen => //; apply: leq_trans (leq_addl k M) (ltnW (ltn_expl _ Q_gt1)).
Qed.
End Geometric.
