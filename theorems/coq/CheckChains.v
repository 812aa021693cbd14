(* Checks on the edges of one problem: that a chain shrinks, that the behaviour is irreducible with a certain
   stationary distribution, and that the model is valid. *)

From Coq Require Import NArith.
From Bignums Require Import BigZ BigQ.
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra.
From TDVerify Require Import Compatibility Statements Problems Numbers Blocks Forms Substochastic Chains Traces.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Lemma same_key u v : N.eqb (N.of_nat u) (N.of_nat v) = (u == v).
Proof. by apply/N.eqb_spec/eqP => [/Nnat.Nat2N.inj | ->]. Qed.

Section Checks.
Variable p : problem.
Local Notation n := (state_count p).
Local Notation position := (position p).

(* States are compared in binary, which is far quicker. *)
Definition chain_block (a : step -> bigQ) : block n n :=
  let key s := N.of_nat (position s) in let keys := map N.of_nat (iota 0 n) in
  let flows := [seq (key (from e), (key (to e), BigQ.mul_norm (step_probability e) (a e))) | e <- steps p] in
  let row s := let leaving := [seq x.2 | x <- flows & N.eqb x.1 s] in
    [seq total [seq x.2 | x <- leaving & N.eqb x.1 t] | t <- keys] in
  fractions n n (map row keys).

Definition check_shrinks a (witness : integers) := let u := Sized n 1 witness in
  all_positive u && all_positive (u - chain_block (size_of \o a) *m u).

Definition listed (numbers : seq N) := all (fun e => N.to_nat e < size (steps p))%N numbers.
Definition steps_numbered (numbers : seq N) := [seq step_at p (N.to_nat e) | e <- numbers].

(* Taken in order, the edges of the tree spread from state 0 to every state. *)
Definition check_spans (tail head : step -> N) (tree : seq N) :=
  let grow reached e := if position (tail e) \in reached then position (head e) :: reached else reached in
  let reached := foldl grow [:: 0%N] (steps_numbered tree) in
  listed tree && all (fun s => s \in reached) (iota 0 n).

Definition check_irreducible outward inward := check_spans from to outward && check_spans to from inward.

Definition behaviour_block := chain_block (fun=> 1%bigQ).
Definition check_stationary (d : block n 1) :=
  [&& none_negative d, equal (ones 1 n *m d) (ones 1 1) & equal (d^T *m behaviour_block) d^T].

Definition check_stochastic := equal (behaviour_block *m ones n 1) (ones n 1).

Definition in_unit_interval x := at_most 0 x && at_most x 1.
Definition check_well_formed := [&&
  check_stochastic, equal (chain_block step_ratio *m ones n 1) (ones n 1),
  all (fun e => at_most 0 (step_ratio e) && in_unit_interval (step_discount e)) (steps p) &
  all (fun s => in_unit_interval (state_lambda (state_at p s)) && at_most 0 (state_interest (state_at p s))) (iota 0 n)].

Variable R : realFieldType.
Local Notation m := (model_of R p).
Local Notation number := (number R).
Local Notation value := (value R).
Local Notation chain := (chain R p).

Lemma numbered_position s : numbered p s = position s :> nat.
Proof. exact: val_insubd. Qed.

Lemma each_edge (test : pred step) (property : edge R n -> Prop) :
  all test (steps p) -> (forall e, test e -> property (edge_of R p e)) -> forall e, e \in edges m -> property e.
Proof.
move=> + implies; rewrite [edges _]/=; elim: (steps p) => //= e rest IH /andP[first later] e'.
by case/predU1P => [-> | /IH]; [apply: implies | apply].
Qed.

Lemma step_is_edge e : (e < size (steps p))%N -> edge_of R p (step_at p e) \in edges m.
Proof. by move=> small; rewrite /step_at -(nth_map_default (edge_of R p)) mem_nth // size_map. Qed.

Lemma probabilities_positive : well_shaped p -> forall e, e \in edges m -> 0 < probability e.
Proof. by case/and5P => _ _ _ _ /each_edge; apply=> e /and3P[_ _]; rewrite (number_lt R) number0. Qed.

Lemma value_chain a : value (chain_block a) = chain a.
Proof.
have keyed (T : Type) (x : T) f (s : 'I_n) : nth x (map f (map N.of_nat (iota 0 n))) s = f (N.of_nat s).
  by rewrite (nth_map N0) ?(nth_map 0%N) ?nth_iota ?size_map ?size_iota.
rewrite value_fractions; apply/matrixP => s t; rewrite 2!mxE 2!keyed number_total.
rewrite big_map big_filter big_map big_filter_cond big_map.
by apply: eq_big => e; rewrite -?number_mul // -!val_eqE /= !same_key !numbered_position.
Qed.

Lemma chain_times_column a (x : 'cV_n) s : (chain a *m x) s 0 =
  \sum_(e <- steps p | numbered p (from e) == s) number (step_probability e) * number (a e) * x (numbered p (to e)) 0.
Proof.
rewrite mxE [RHS](partition_big (fun e => numbered p (to e)) xpredT) //; apply: eq_bigr => t _.
by rewrite mxE mulr_suml; apply: eq_bigr => e /andP[_ /eqP->].
Qed.

Lemma row_times_chain a (x : 'rV_n) t : (x *m chain a) 0 t =
  \sum_(e <- steps p | numbered p (to e) == t) x 0 (numbered p (from e)) * (number (step_probability e) * number (a e)).
Proof.
rewrite mxE [RHS](partition_big (fun e => numbered p (from e)) xpredT) //; apply: eq_bigr => s _.
by rewrite mxE mulr_sumr; apply: eq_big => [e | e /andP[/eqP->]] //; rewrite andbC.
Qed.

Lemma K_as_chain : K m = chain follow_on_gain.
Proof.
apply/matrixP => s t; rewrite !mxE big_map; apply: eq_bigr => e _.
by rewrite number_mul mulrA [RHS]mulrAC.
Qed.

Lemma K_lambda_as_chain : K m *m diag (lambda m) = chain (eligibility_gain p).
Proof.
apply/matrixP => s t; rewrite K_as_chain mul_diag !mxE mulr_suml; apply: eq_bigr => e /andP[_ /eqP<-].
by rewrite [in RHS]number_mul -numbered_position mulrA [RHS]mulrAC.
Qed.

Lemma expected_reward_agrees : problem_values p = StateValues -> expected_reward R p = mean_reward m.
Proof.
move=> weighted; apply/colP => s; rewrite chain_times_column mxE big_map; apply: eq_bigr => e _.
by rewrite mxE mulr1 /earned weighted number_mul mulrA.
Qed.

Lemma shrinks_checked a witness : check_shrinks a witness -> shrinks R p a.
Proof.
case/andP => /(all_positiveP R) positive /(all_positiveP R) falls; exists (value (Sized n 1 witness)) => s.
split=> //; move: (falls s 0); to_matrices; rewrite value_chain.
by move: (value _) (_ *m _) => u image; rewrite !mxE subr_gt0.
Qed.

Hypothesis shaped : well_shaped p.

(* A solution of x = chain a x would be smaller than itself where it is largest in proportion to u. *)
Lemma shrinks_invertible a : shrinks R p a -> 1%:M - chain a \in unitmx.
Proof.
case=> u /all_and2[u_gt0 falls]; apply: injective_invertible => x; rewrite mulmxBl mul1mx => /subr0_eq fixed.
have [s _ maximal] := @arg_maxP _ _ _ ord0 xpredT (fun s => `|x s 0| / u s 0) isT; set c := _ / u s 0 in maximal.
have bounded t : `|x t 0| <= c * u t 0 by rewrite -ler_pdivrMr //; apply: maximal.
apply/colP => t; apply/eqP; rewrite mxE -normr_le0; apply: le_trans (bounded t) _.
rewrite pmulr_lle0 // leNgt; apply/negP => c_gt0; have := falls s.
rewrite -(ltr_pM2l c_gt0) [c * u s 0]divfK ?gt_eqF // ltNge => /negP; apply.
rewrite {1}fixed !chain_times_column mulr_sumr.
apply: le_trans (ler_norm_sum _ _ _) _; case/and5P: shaped => _ _ _ _.
elim: (steps p) => [|e rest IH] /=; first by rewrite !big_nil.
case/andP => /and3P[_ _]; rewrite (number_lt R) number0 !big_cons => possible /IH later; case: ifP => // _.
rewrite lerD // 2!normrM number_size (gtr0_norm possible) [X in _ <= X]mulrCA.
by rewrite ler_wpM2l // mulr_ge0 // ltW.
Qed.

Lemma spans_checked tail head tree (property : 'I_n -> Prop) : check_spans tail head tree -> property ord0 ->
  (forall e, edge_of R p e \in edges m -> property (numbered p (tail e)) -> property (numbered p (head e))) ->
  forall s, property s.
Proof.
case/andP => known /all_below spans root spreads s; move: s (spans s).
have : forall s : 'I_n, (s : nat) \in [:: 0%N] -> property s.
  by move=> s; rewrite inE => /eqP first; rewrite (_ : s = ord0) //; apply: val_inj.
elim: tree [:: 0%N] known {spans} => //= e rest IH reached /andP[/step_is_edge edge known] so_far.
apply: IH known _; case: ifP => // tail_reached s; rewrite -numbered_position in tail_reached.
by case/predU1P => [|/so_far //]; rewrite -numbered_position => /val_inj->; apply/spreads/so_far.
Qed.

Lemma irreducible_checked outward inward : check_irreducible outward inward -> irreducible m.
Proof.
case/andP => /spans_checked forward /spans_checked backward s t.
have stay : exists path, walk m ord0 path ord0 by exists [::].
have single e : e \in edges m -> walk m (source e) [:: e] (destination e) by rewrite /= !eqxx => ->.
have [||there leads] := backward (fun s => exists path, walk m s path ord0) _ _ s => //.
  by move=> e /single first [path rest]; eexists; apply: walk_cat first rest.
have [||back returns] := forward (fun t => exists path, walk m ord0 path t) _ _ t => //.
  by move=> e /single last [path rest]; eexists; apply: walk_cat rest last.
by eexists; apply: walk_cat leads returns.
Qed.

Lemma stationary_checked d : check_stationary d -> stationary m (entries (value d)).
Proof.
case/and3P => /(none_negativeP R) d_ge0 /(equalP R) + /(equalP R); to_matrices; rewrite value_chain.
move: (value d) d_ge0 => x x_ge0 /matrixP/(_ 0 0) + /rowP balanced; rewrite !mxE => sum.
split=> [s | | t]; first exact: x_ge0.
  by rewrite -[RHS]sum; apply: eq_bigr => s _; rewrite mxE mul1r.
have := balanced t; rewrite row_times_chain [in RHS]mxE big_map /entries => <-.
by apply: eq_bigr => e _; rewrite mxE number1 mulr1.
Qed.

Lemma sums_checked : check_stochastic -> forall s, \sum_(e <- edges m | source e == s) probability e = 1.
Proof.
move/(equalP R); to_matrices; rewrite value_chain => /colP sums s.
have := sums s; rewrite chain_times_column [in RHS]mxE big_map => <-.
by apply: eq_bigr => e _; rewrite mxE number1 !mulr1.
Qed.

Lemma well_formed_checked : check_well_formed -> well_formed m.
Proof.
case/and4P => /sums_checked sums /(equalP R) + on_edges /all_below on_states; to_matrices; rewrite !value_chain.
have unit_interval x : in_unit_interval x = (0 <= number x <= 1).
  by rewrite /in_unit_interval !(number_le R) number0 number1.
move=> /colP target; split.
- exact: probabilities_positive.
- exact: sums.
- by apply: (each_edge on_edges) => e /andP[]; rewrite (number_le R) number0.
- move=> s; have := target s; rewrite chain_times_column [in RHS]mxE big_map => <-.
  by apply: eq_bigr => e _; rewrite mxE mulr1.
- by apply: (each_edge on_edges) => e /andP[_]; rewrite unit_interval.
- by move=> s; case/andP: (on_states s); rewrite unit_interval.
- by move=> s; case/andP: (on_states s) => _; rewrite (number_le R) number0.
Qed.
End Checks.

Global Opaque chain_block.
