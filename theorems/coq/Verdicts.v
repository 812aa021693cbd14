(* What a proof about one model claims. Each of its theorems has the form "holds problem claim". *)

From Bignums Require Import BigQ.
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix.
From TDVerify Require Import Statements Problems Rules.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

Inductive method := TD | ETD | Linear (r : rule).

Inductive range := Exactly (x : bigQ) | Between (low high : bigQ).

Inductive verdict :=
  | NegativeDefinite | OnlySemidefinite | NotSemidefinite
  | Stable | Unstable
  | NoFixedPoint | OneFixedPoint (point : seq range) | ManyFixedPoints (least : seq range)
  | FixedPointError (error : range).

Inductive model_trace := Eligibility | FollowOn.
Inductive fate := Bounded (bound : bigQ) | BoundedOnceSettled (bound : bigQ) | Unbounded.

Inductive claim :=
  | UniqueStationary | Valid
  | OfMethod (m : method) (v : verdict)
  | OfTrace (t : model_trace) (f : fate).

Definition low_end x := match x with Exactly x | Between x _ => x end.
Definition high_end x := match x with Exactly x | Between _ x => x end.

Section Methods.
Variables (R : realFieldType) (p : problem) (d : 'cV[R]_(state_count p)).
Local Notation model := (model_of R p).

Definition weighted_update w :=
  Update (features_on model w) (C model w) (mean_traces model w *m expected_reward R p).

Definition mean_update m := match m with
  | TD => weighted_update (entries d)
  | ETD => weighted_update (emphasis model (entries d))
  | Linear r => rule_update d r
  end.

(* So every inverse in the mean update exists. *)
Definition has_a_mean m := match m with
  | TD => shrinks R p (eligibility_gain p)
  | ETD => shrinks R p (eligibility_gain p) /\ shrinks R p follow_on_gain
  | Linear r => rule_has_a_mean p R r
  end.

Definition within x (value : R) := number R (low_end x) <= value <= number R (high_end x).

Variable u : update R.
Local Notation W := (update_span u).
Local Notation C := (update_C u).
Local Notation b := (update_b u).

Definition fixed x := C *m x + b = 0.
Definition least_fixed x := fixed x /\ forall y, fixed y -> y != x -> squared_norm x < squared_norm y.
Definition located point (x : 'cV[R]_(dimension u)) :=
  size point = dimension u /\ forall i : 'I_(dimension u), within (nth (Exactly 0) point i) (x i 0).

Definition verdict_holds v := match v with
  | NegativeDefinite => negative_definite C
  | OnlySemidefinite => negative_semidefinite C /\ ~ negative_definite C
  | NotSemidefinite => ~ negative_semidefinite C
  | Stable => updates_stay_in W C b /\ contracts W C b
  | Unstable => updates_stay_in W C b /\ diverges W C b
  | NoFixedPoint => forall x, ~ fixed x
  | OneFixedPoint point => exists x, [/\ fixed x, located point x & forall y, fixed y -> y = x]
  | ManyFixedPoints point => exists x, [/\ least_fixed x, located point x & exists2 y, fixed y & y != x]
  | FixedPointError error => exists x, [/\ least_fixed x, shrinks R p follow_on_gain, 0 < \sum_s error_weight d s &
      within error (value_error d (part p R 0 (feature_count p) (dimension u) *m x))]
  end.
End Methods.

Definition eigenvalues_agree (R : rcfType) (u : update R) v := match v with
  | Stable => stable (update_span u) (update_C u)
  | Unstable => unstable (update_span u) (update_C u)
  | _ => True
  end.

Section Traces.
Variables (R : archimedean_field) (p : problem) (t : model_trace).
Local Notation model := (model_of R p).

Definition trace_factor_of := if t is Eligibility then eligibility_factor model else @follow_on_factor R _.

(* c is what one component of the trace takes in. *)
Definition component (c : 'I_(state_count p) -> R) :=
  if t is Eligibility then exists j, c = feature model j else c = interest model.

Definition stays_within bound c (start : 'I_(state_count p) -> R) := forall s path s',
  walk model s path s' -> `|trace_after trace_factor_of c path (start s)| <= number R bound.

(* A run starts its trace at c(s). A degenerate trace is bounded only from the value that it settles on. *)
Definition fate_holds f := match f with
  | Bounded bound => forall c, component c -> stays_within bound c c
  | BoundedOnceSettled bound => forall c, component c -> exists start, stays_within bound c start
  | Unbounded => irreducible model /\ exists c s, component c /\ unbounded_from model trace_factor_of c s
  end.
End Traces.

Definition holds (p : problem) (c : claim) : Prop := well_shaped p /\ match c with
  | UniqueStationary => problem_weighting p = Stationary /\
      forall R, irreducible (model_of R p) /\ @for_the_weighting R p (fun=> True)
  | Valid => forall R, valid (model_of R p)
  | OfMethod m v =>
      (forall R, has_a_mean R p m /\ @for_the_weighting R p (fun d => verdict_holds d (mean_update d m) v)) /\
      (forall R : rcfType, @for_the_weighting R p (fun d => eigenvalues_agree (mean_update d m) v))
  | OfTrace t f => forall R, fate_holds R p t f
  end.
