(* Checks on the eligibility and follow-on traces: invariant intervals, and cycles that make a trace grow. *)

From Coq Require Import NArith.
From Bignums Require Import BigZ BigQ.
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra.
From TDVerify Require Import Compatibility Statements RunStatements Problems Verdicts Numbers Blocks Traces Unbounded.
From TDVerify Require Import CheckChains.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Checks.
Variables (p : problem) (t : model_trace).
Local Notation n := (state_count p).
Local Notation position := (position p).
Local Notation "x ⊕ y" := (BigQ.add_norm x y) (at level 50, left associativity).
Local Notation "x ⊖ y" := (BigQ.sub_norm x y) (at level 50, left associativity).
Local Notation "x ⊗ y" := (BigQ.mul_norm x y) (at level 40, left associativity).
Local Notation entry row j := (nth 0%bigQ row j).

Definition gain_on := if t is Eligibility then eligibility_gain p else follow_on_gain.
Definition component_count := if t is Eligibility then feature_count p else 1%N.
Definition taken_in s := if t is Eligibility then state_features (state_at p s) else [:: state_interest (state_at p s)].

Section Intervals.
Variables (centres : seq (seq bigQ)) (radii : seq bigQ).

Definition everywhere (test : nat -> nat -> bool) := all (fun s => all (test s) (iota 0 component_count)) (iota 0 n).

Definition check_edge e :=
  let s := position (from e) in let s' := position (to e) in let a := gain_on e in let c := taken_in s' in
  let z := nth [::] centres s in let z' := nth [::] centres s' in let room := entry radii s' ⊖ size_of a ⊗ entry radii s in
  all (fun j => at_most (size_of (a ⊗ entry z j ⊕ entry c j ⊖ entry z' j)) room) (iota 0 component_count).

Definition check_intervals bound := all check_edge (steps p) &&
  everywhere (fun s j => at_most 0 (entry radii s) && at_most (size_of (entry (nth [::] centres s) j) ⊕ entry radii s) bound).

Definition check_starts_inside :=
  everywhere (fun s j => at_most (size_of (entry (taken_in s) j ⊖ entry (nth [::] centres s) j)) (entry radii s)).
End Intervals.

Fixpoint leads s (path : seq step) s' :=
  if path is e :: rest then (position (from e) == s) && leads (position (to e)) rest s' else s == s'.
Definition check_closed s path := listed p path && leads (position s) (steps_numbered p path) (position s).

Definition after j path z := foldl (fun z e => gain_on e ⊗ z ⊕ entry (taken_in (position (to e))) j) z (steps_numbered p path).
Definition gain_along path := foldr (fun e rest => gain_on e ⊗ rest) 1%bigQ (steps_numbered p path).

(* A cycle of gain 1 needs an offset. Any other must amplify, and leave nu unchanged while the escape moves it. *)
Definition check_growth (j : nat) s cycle escape nu := [&& (j < component_count)%N, check_closed s cycle &
  if BigQ.eq_bool (gain_along cycle) 1 then ~~ BigQ.eq_bool (after j cycle 0) 0 else
  [&& below 1 (size_of (gain_along cycle)), BigQ.eq_bool (after j cycle nu) nu,
      check_closed s escape & ~~ BigQ.eq_bool (after j escape nu) nu]].

Variable R : archimedean_field.
Local Notation m := (model_of R p).
Local Notation number := (number R).
Local Notation a := (@trace_factor_of R p t).
Local Notation path_of numbers := (map (edge_of R p) (steps_numbered p numbers)).

Lemma number_gain e : number (gain_on e) = a (edge_of R p e).
Proof.
rewrite /gain_on /trace_factor_of; case: t; last exact: number_mul.
by rewrite number_mul [in X in _ * X]number_mul -numbered_position.
Qed.

Definition is_component j (c : 'I_n -> R) := forall s : 'I_n, c s = number (entry (taken_in s) j).

Lemma feature_taken_in j s : feature m j s = number (entry (state_features (state_at p s)) j).
Proof. by rewrite /feature mxE (nth_map_default state_features (State [::] 0 0)). Qed.

Lemma component_numbered c : component t c -> exists j : 'I_component_count, is_component j c.
Proof.
rewrite /is_component /component_count /taken_in; case: t => [[j ->] | ->]; last by exists ord0.
by exists j => s; rewrite feature_taken_in.
Qed.

Lemma numbered_component j : (j < component_count)%N -> exists2 c, component t c & is_component j c.
Proof.
rewrite /is_component /component_count /taken_in; case: t => [small|]; last by case: j => // _; exists (interest m).
by exists (feature m (Ordinal small)) => [|s]; [eexists | rewrite feature_taken_in].
Qed.

Lemma everywhereP test : everywhere test -> forall (s : 'I_n) (j : 'I_component_count), test s j.
Proof. by move=> /all_below holds s; apply/all_below/holds. Qed.

Lemma intervals_checked centres radii bound (j : 'I_component_count) c start :
  check_intervals centres radii bound -> is_component j c ->
  (forall s : 'I_n, `|start s - number (entry (nth [::] centres s) j)| <= number (entry radii s)) ->
  stays_within t bound c start.
Proof.
case/andP => on_edges /everywhereP on_states takes inside s path s' leads.
have invariant : invariant_intervals m a c (fun s => number (entry (nth [::] centres s) j)) (fun s => number (entry radii s)).
  apply: (each_edge on_edges) => e /all_below/(_ j); rewrite (number_le R) number_size.
  by rewrite 2!number_sub number_add 2!number_mul number_size number_gain lerBrDr takes !numbered_position.
have := intervals_bound_trace invariant leads (inside s); case/andP: (on_states s' j) => _.
rewrite (number_le R) number_add number_size => outer near; apply: le_trans outer.
by rewrite -lerBlDl (le_trans (lerB_dist _ _)).
Qed.

Theorem bounded_checked centres radii bound :
  check_intervals centres radii bound -> check_starts_inside centres radii -> fate_holds R p t (Bounded bound).
Proof.
move=> invariant /everywhereP inside c /component_numbered[j takes]; apply: (intervals_checked invariant takes) => s.
by have := inside s j; rewrite (number_le R) number_size number_sub takes.
Qed.

Theorem settled_checked centres radii bound :
  check_intervals centres radii bound -> fate_holds R p t (BoundedOnceSettled bound).
Proof.
move=> invariant c /component_numbered[j takes]; exists (fun s : 'I_n => number (entry (nth [::] centres s) j)).
apply: (intervals_checked invariant takes) => s; case/andP: invariant => _ /everywhereP/(_ s j)/andP[].
by rewrite (number_le R) number0 subrr normr0.
Qed.

Lemma closed_checked s path : check_closed s path -> walk m (numbered p s) (path_of path) (numbered p s).
Proof.
case/andP; elim: path {1 3}s => [|e rest IH] s'; cbn [listed all steps_numbered map leads walk].
  by rewrite -val_eqE /= !numbered_position.
by case/andP => /(step_is_edge R)-> known /andP[starts /(IH _ known)->]; rewrite -val_eqE /= !numbered_position starts.
Qed.

Lemma number_after j c path z : is_component j c -> number (after j path z) = trace_after a c (path_of path) (number z).
Proof.
move=> takes; rewrite /after /trace_after; elim: (steps_numbered p path) z => // e rest IH z; cbn [map foldl].
by rewrite IH number_add number_mul number_gain takes numbered_position.
Qed.

Lemma number_gain_along path : number (gain_along path) = gain a (path_of path).
Proof.
rewrite /gain_along /gain big_map; elim: (steps_numbered p path) => [|e rest IH]; first by rewrite big_nil number1.
by rewrite big_cons -IH -number_gain -number_mul.
Qed.

Theorem growth_checked j s cycle escape fixed :
  well_shaped p -> irreducible m -> check_growth j s cycle escape fixed -> fate_holds R p t Unbounded.
Proof.
move=> /(@probabilities_positive p R) possible joined /and3P[/numbered_component[c is_one takes] /closed_checked closed].
rewrite !(number_eq R) (number_lt R) number_size !(number_after _ _ takes) number_gain_along number0 number1 => grows.
split=> //; exists c, (numbered p s); split=> //; case: eqP grows => [neutral drifts | not_neutral].
  exact: (drifting_cycle_unbounded possible closed neutral drifts).
case/and4P => amplifies /eqP stays /closed_checked escapes moved.
apply: (escaping_cycle_unbounded possible closed amplifies escapes).
suff -> : nu a c (path_of cycle) = number fixed by [].
apply: (canLR (mulfK _)); first by rewrite subr_eq0; apply/eqP.
by rewrite mulrBr mulr1 -[X in _ - X]stays [in RHS]trace_affine mulrC opprD addNKr.
Qed.

Theorem surely_unbounded :
  stochastic (behaviour m) -> fate_holds R p t Unbounded -> fate_holds R p t AlmostSurelyUnbounded.
Proof.
move=> markov [joined [c [s [is_one grows]]]]; split=> //; exists c => // s0 start.
exact: (unbounded_almost_surely _ _ markov joined grows).
Qed.
End Checks.
