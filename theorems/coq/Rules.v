(* Linear rules as data, and the one formula that gives the mean update of them all.

   A rule has traces m and weights x. On each step m' = A m + c and x' = x + alpha (H(m) x + h(m)).
   Given the state, what came before it and the edge that leaves it are independent. So the means of the traces solve
   one linear system each, and [C b] is the average of [H h] at those means. *)

From Coq Require Import NArith.
From Coq Require String.
From Bignums Require Import BigQ.
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix.
From TDVerify Require Import Statements Problems.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

(** * The data. Traces and weights are numbered from 0, in the order listed. *)

(* Ones has every entry 1. A scalar is held as that multiple of Ones. *)
Inductive vector := Ones | Features | NextFeatures | ExpectedNextFeatures.

(* A number that depends on one edge. Less and Equal are 1 or 0, and Where chooses its second argument unless
   its first is 0. *)
Inductive coefficient :=
  | Const (x : bigQ)
  | Lambda | Interest | NextLambda | NextInterest
  | Ratio | Reward | NextDiscount | TargetProbability | BehaviorProbability
  | Dot (u v : vector)
  | Plus (x y : coefficient) | Minus (x y : coefficient) | Times (x y : coefficient) | Over (x y : coefficient)
  | Min (x y : coefficient) | Max (x y : coefficient) | Abs (x : coefficient)
  | Less (x y : coefficient) | Equal (x y : coefficient) | Where (condition x y : coefficient).

(* What a term takes from the past. A coefficient here is read on the previous edge, so that its NextDiscount
   is the discount into the current state. *)
Inductive memory :=
  | Now                                           (* 1 *)
  | Previous (past : coefficient)                 (* past *)
  | Old (past : coefficient) (trace : nat)        (* past times an earlier-listed trace, before this step *)
  | New (trace : nat).                            (* an earlier-listed trace, after this step *)

(* The product of its three parts, entry by entry. *)
Record term := Term { term_factor : coefficient; term_memory : memory; term_vector : vector }.

(* m' = past * factor * m + the sum of the inputs. *)
Record trace := Trace { trace_past : coefficient; trace_factor : coefficient; inputs : seq term }.

(* One part of the change in weight x_row, over the step size. *)
Inductive increment :=
  | Add (row : nat) (t : term)                                  (* t *)
  | AddTerm (row : nat) (t : term) (v : vector) (column : nat)  (* t (v^T x_column) *)
  | AddVector (row : nat) (v : vector) (t : term) (column : nat)(* v (t^T x_column) *)
  | AddWeight (row : nat) (t : term) (column : nat).            (* t x_column, for a scalar t *)

Inductive shape := Scalar | Vector.

(* The first weight is theta. The label has no meaning here. *)
Record rule := Rule { label : String.string; weights : seq shape; traces : seq trace; increments : seq increment }.

Section OnAProblem.
Variable p : problem.
Local Notation n := (state_count p).
Local Notation k := (feature_count p).
Local Notation edge_count := (size (steps p)).
Local Notation source e := (position p (from e)).
Local Notation destination e := (position p (to e)).

(** * Coefficients, in exact fractions. Division by 0 gives 0. *)

Definition vector_on v e : seq bigQ := match v with
  | Ones => nseq k 1%bigQ
  | Features => state_features (state_at p (source e))
  | NextFeatures => state_features (state_at p (destination e))
  | ExpectedNextFeatures => expected_features_at p (destination e)
  end.

Definition truth (holds : bool) : bigQ := if holds then 1%bigQ else 0%bigQ.
Definition is_zero x := BigQ.eq_bool x 0.

Fixpoint evaluate c e : bigQ := match c with
  | Const x => x
  | Lambda => state_lambda (state_at p (source e))
  | Interest => state_interest (state_at p (source e))
  | NextLambda => state_lambda (state_at p (destination e))
  | NextInterest => state_interest (state_at p (destination e))
  | Ratio => step_ratio e
  | Reward => step_reward e
  | NextDiscount => step_discount e
  | TargetProbability => BigQ.mul_norm (step_ratio e) (action_probability e)
  | BehaviorProbability => action_probability e
  | Dot u v => foldr BigQ.add_norm 0%bigQ [seq BigQ.mul_norm x.1 x.2 | x <- zip (vector_on u e) (vector_on v e)]
  | Plus x y => BigQ.add_norm (evaluate x e) (evaluate y e)
  | Minus x y => BigQ.sub_norm (evaluate x e) (evaluate y e)
  | Times x y => BigQ.mul_norm (evaluate x e) (evaluate y e)
  | Over x y => BigQ.div_norm (evaluate x e) (evaluate y e)
  | Min x y => BigQ.min (evaluate x e) (evaluate y e)
  | Max x y => BigQ.max (evaluate x e) (evaluate y e)
  | Abs x => size_of (evaluate x e)
  | Less x y => truth (below (evaluate x e) (evaluate y e))
  | Equal x y => truth (BigQ.eq_bool (evaluate x e) (evaluate y e))
  | Where condition x y => if is_zero (evaluate condition e) then evaluate y e else evaluate x e
  end.

(* What carries a trace along an edge, from entering one state to entering the next. *)
Definition trace_gain m := evaluate (Times (trace_past m) (trace_factor m)).

(* The weights lie end to end in one column. *)
Definition width_of (s : shape) := if s is Vector then k else 1%N.
Definition width r w := width_of (nth Scalar (weights r) w).
Definition offset r w := sumn (map width_of (take w (weights r))).
Definition total_width r := sumn (map width_of (weights r)).

(** * W: for each weight, the span of the vectors that its increments are built from *)

(* Whether each edge can carry a value other than 0, and the vectors that the value is a combination of. A vector is
   named by its state, and by whether it is the state's expected features. *)
Record reach := Reach { live : seq bool; built_from : seq (bool * nat) }.

Definition weighted_edges := [seq if problem_weighting p is Given w then ~~ is_zero (nth 0%bigQ w (source e)) else true
  | e <- steps p].
Definition both (x y : seq bool) := [seq z.1 && z.2 | z <- zip x y].
Definition either (x y : seq bool) := [seq z.1 || z.2 | z <- zip x y].
Definition support c := [seq ~~ is_zero (evaluate c e) | e <- steps p].

(* The list without its repeats. Items are compared by their keys, in binary, which is far quicker. *)
Definition distinct (T : Type) (key : T -> N) (items : seq T) :=
  let keep x kept := let own := key x in if has (fun y => N.eqb own y.1) kept then kept else (own, x) :: kept in
  map snd (foldr keep [::] items).
Definition name_key (name : bool * nat) := N.of_nat (name.1 + name.2.*2).

(* The edges that can follow one of the chosen edges on which past is not 0. *)
Definition following past chosen :=
  let entered := distinct N.of_nat [seq destination e | e <- mask (both chosen (support past)) (steps p)] in
  [seq source e \in entered | e <- steps p].

Definition named v chosen := match v with
  | Ones => [::]
  | Features => [seq (false, source e) | e <- mask chosen (steps p)]
  | NextFeatures => [seq (false, destination e) | e <- mask chosen (steps p)]
  | ExpectedNextFeatures => [seq (true, destination e) | e <- mask chosen (steps p)]
  end.

Definition term_reach (earlier : seq reach) t :=
  let trace m := nth (Reach [::] [::]) earlier m in
  let remembered := match term_memory t with
    | Now => Reach weighted_edges [::]
    | Previous past => Reach (following past weighted_edges) [::]
    | Old past m => Reach (following past (live (trace m))) (built_from (trace m))
    | New m => trace m
    end in
  let chosen := both (support (term_factor t)) (live remembered) in
  Reach chosen (if has id chosen then named (term_vector t) chosen ++ built_from remembered else [::]).

(* Applies grow until nothing changes, which takes at most one round for each edge. *)
Fixpoint saturate rounds (grow : seq bool -> seq bool) chosen :=
  if rounds is more.+1 then let next := grow chosen in if next == chosen then chosen else saturate more grow next
  else chosen.

Definition trace_reach earlier m :=
  let parts := map (term_reach earlier) (inputs m) in
  let carry chosen := either chosen (both (support (trace_factor m)) (following (trace_past m) chosen)) in
  Reach (saturate edge_count carry (foldr either (nseq edge_count false) (map live parts)))
    (distinct name_key (flatten (map built_from parts))).

(* Whether an increment of weight w can move it in every direction, and if not, in which. *)
Definition directions reaches r w i : bool * seq (bool * nat) :=
  let: (row, t) := match i with Add row t | AddTerm row t _ _ | AddVector row _ t _ | AddWeight row t _ => (row, t) end in
  if row != w then (false, [::]) else
  let found := term_reach reaches t in
  match nth Scalar (weights r) w, i with
  | Scalar, _ | _, AddWeight _ _ _ => (has id (live found), [::])
  | _, AddVector _ v _ _ => (false, named v (live found))
  | _, _ => (false, built_from found)
  end.

Definition spanning_rows r : seq (seq bigQ) :=
  let reaches := foldl (fun earlier m => rcons earlier (trace_reach earlier m)) [::] (traces r) in
  let rows_of w :=
    let found := map (directions reaches r w) (increments r) in
    if has fst found then mkseq (fun i => rcons (nseq i 0%bigQ) 1%bigQ) (width r w)
    else [seq if v.1 then expected_features_at p v.2 else state_features (state_at p v.2)
         | v : bool * nat <- distinct name_key (flatten (map snd found))] in
  [seq nseq (offset r w) 0%bigQ ++ row | w <- iota 0 (size (weights r)), row <- rows_of w].

(** * The mean update

    A mean has a row for each edge e: the weight d of its source, times the expected value on a step that takes e. *)

Variable R : realFieldType.
Local Notation mean := 'M[R]_(edge_count, k).

Definition entrywise a b (A B : 'M[R]_(a, b)) := \matrix_(i, j) (A i j * B i j).
Definition on_edges (a : step -> bigQ) : 'M[R]_edge_count := diag (entries (column_of R edge_count (map a (steps p)))).
Definition table v : mean := matrix_of R edge_count k (map (vector_on v) (steps p)).

(* From states to the edges that leave them, and from edges to the states that they enter. *)
Definition leaving (A : 'M[R]_(n, k)) : mean := \matrix_(e, j) A (numbered p (from (step_at p e))) j.
Definition entering past (A : mean) : 'M[R]_(n, k) :=
  (\matrix_(s, e) (numbered p (to (step_at p e)) == s)%:R) *m (on_edges step_probability *m (on_edges (evaluate past) *m A)).

(* Picks the entries from start to start + count - 1 out of a column of length total. *)
Definition part (start count total : nat) : 'M[R]_(k, total) := \matrix_(i, j) ((i < count) && (start + i == j))%N%:R.

Variable d : 'cV[R]_n.

Definition term_mean (earlier : seq mean) t : mean :=
  let visits := leaving (d *m const_mx 1) in
  let remembered := match term_memory t with
    | Now => visits
    | Previous past => leaving (entering past visits)
    | Old past m => leaving (entering past (nth 0 earlier m))
    | New m => nth 0 earlier m
    end in
  on_edges (evaluate (term_factor t)) *m entrywise remembered (table (term_vector t)).

(* What is carried into each state solves carried = entering past (fresh + factor * leaving carried). *)
Definition trace_mean earlier m : mean :=
  let fresh := \sum_(t <- inputs m) term_mean earlier t in
  let carried := invmx (1%:M - (chain R p (trace_gain m))^T) *m entering (trace_past m) fresh in
  fresh + on_edges (evaluate (trace_factor m)) *m leaving carried.

Variable r : rule.

Definition trace_means := foldl (fun earlier m => rcons earlier (trace_mean earlier m)) [::] (traces r).

(* The average of t v^T over the edges. *)
Definition average t v : 'M[R]_k := (on_edges step_probability *m term_mean trace_means t)^T *m table v.

Definition weight w := part (offset r w) (width r w) (total_width r).

Definition C_part i : 'M[R]_(total_width r) := match i with
  | Add _ _ => 0
  | AddTerm row t v column => (weight row)^T *m average t v *m weight column
  | AddVector row v t column => (weight row)^T *m (average t v)^T *m weight column
  | AddWeight row t column => (weight row)^T *m entrywise 1%:M (average t Ones) *m weight column
  end.

Definition b_part i : 'cV[R]_(total_width r) :=
  if i is Add row t then (weight row)^T *m average t Ones *m part 0 1 1 else 0.

Definition rule_update := Update (matrix_of R (size (spanning_rows r)) (total_width r) (spanning_rows r))
  (\sum_(i <- increments r) C_part i) (\sum_(i <- increments r) b_part i).

Definition rule_has_a_mean := foldr (fun m rest => shrinks R p (trace_gain m) /\ rest) True (traces r).
End OnAProblem.
