(* What a rule of Rules.v does on a sampled run. Each definition is that of the mean update in Rules.v, with the values
   on one history in place of their means. A run starts with no past: on its first step every trace is 0 before the
   step, and so is every coefficient that is read on the previous edge. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix.
From TDVerify Require Import Statements RunStatements Problems Rules.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

Section OnAProblem.
Variables (R : realFieldType) (p : problem).
Local Notation k := (feature_count p).
Local Notation q := (size (steps p)).
Local Notation process := (history q -> 'rV[R]_k).

(* The behaviour, with the edges numbered as they are listed. *)
Definition step_chain := chain_of (fun e : 'I_q => edge_of R p (step_at p e)).

(* These are read on the newest edge. *)
Definition coefficient_now c (h : history q) : R := if h is e :: _ then number R (evaluate p c (step_at p e)) else 0.
Definition vector_now v : process := fun h => if h is e :: _ then row e (table p R v) else 0.

Definition remembered_value (earlier : seq process) memory : process := fun h => match memory with
  | Now => const_mx 1
  | Previous past => coefficient_now past (behead h) *: const_mx 1
  | Old past m => coefficient_now past (behead h) *: nth (fun=> 0) earlier m (behead h)
  | New m => nth (fun=> 0) earlier m h
  end.

Definition term_value earlier t : process := fun h =>
  coefficient_now (term_factor t) h *:
  entrywise (remembered_value earlier (term_memory t) h) (vector_now (term_vector t) h).

Fixpoint trace_value earlier m h : 'rV[R]_k := if h is _ :: before then
    \sum_(t <- inputs m) term_value earlier t h +
    coefficient_now (trace_factor m) h *: (coefficient_now (trace_past m) before *: trace_value earlier m before)
  else 0.

Variable r : rule.
Local Notation weight := (weight p R r).

Definition trace_values := foldl (fun earlier m => rcons earlier (trace_value earlier m)) [::] (traces r).

(* t v^T *)
Definition outer t v h : 'M[R]_k := (term_value trace_values t h)^T *m vector_now v h.

Definition H_part i h : 'M[R]_(total_width p r) := match i with
  | Add _ _ => 0
  | AddTerm row t v column => (weight row)^T *m outer t v h *m weight column
  | AddVector row v t column => (weight row)^T *m (outer t v h)^T *m weight column
  | AddWeight row t column => (weight row)^T *m entrywise 1%:M (outer t Ones h) *m weight column
  end.

Definition g_part i h : 'cV[R]_(total_width p r) :=
  if i is Add row t then (weight row)^T *m outer t Ones h *m part p R 0 1 1 else 0.

Definition rule_H h := \sum_(i <- increments r) H_part i h.
Definition rule_g h := \sum_(i <- increments r) g_part i h.

(* All the weights after the history h, with the steps a. *)
Definition rule_iterates a start := iterates a rule_H rule_g start.

Definition traces_bounded s0 := forall m, always_bounded (Run step_chain s0) (fun h => l1 (nth (fun=> 0) trace_values m h)).
End OnAProblem.

(** * Rules that keep scalars and vectors apart

    The space W of Rules.v is right for a rule that never adds a scalar to a vector, or multiplies two vectors entry
    by entry. A trace with no input is 0, which is of both kinds. *)

Record kind := Kind { is_scalar : bool; is_vector : bool }.

Definition term_kind (earlier : seq kind) t :=
  let remembered := match term_memory t with
    | Now | Previous _ => Kind true false
    | Old _ m | New m => nth (Kind false false) earlier m
    end in
  if term_vector t is Ones then remembered else Kind false (is_scalar remembered).

Definition trace_kind earlier m :=
  Kind (all (is_scalar \o term_kind earlier) (inputs m)) (all (is_vector \o term_kind earlier) (inputs m)).

Definition trace_kinds r := foldl (fun earlier m => rcons earlier (trace_kind earlier m)) [::] (traces r).

Definition well_typed_increment r i := match i with
  | Add row t | AddTerm row t _ _ =>
      (row < size (weights r))%N &&
        if nth Scalar (weights r) row is Vector then is_vector (term_kind (trace_kinds r) t) else true
  | AddVector row v _ _ =>
      (row < size (weights r))%N && if (nth Scalar (weights r) row, v) is (Vector, Ones) then false else true
  | AddWeight row _ _ => (row < size (weights r))%N
  end.

Definition well_typed r :=
  all (fun kind => is_scalar kind || is_vector kind) (trace_kinds r) && all (well_typed_increment r) (increments r).

Module RuleClaim.

(* If the mean update of a rule is stable, its sampled runs converge almost surely to the fixed point in start + W. *)
Definition rule_converges := forall (R : archimedean_field) p r (d : 'cV[R]_(state_count p)) a s0 start limit,
  let u := rule_update d r in
  well_shaped p -> problem_weighting p = Stationary -> stochastic (step_chain R p) ->
  irreducible (model_of R p) -> stationary (model_of R p) (entries d) -> well_typed r -> rule_has_a_mean p R r ->
  stable_on (update_span u) (update_C u) ->
  update_C u *m limit + update_b u = 0 -> in_span (update_span u) (start - limit) ->
  diminishing a -> order_1_over_t a \/ traces_bounded R r s0 ->
  vanishes_almost_surely (Run (step_chain R p) s0) (fun h => l1 (rule_iterates a start h - limit)).

End RuleClaim.
