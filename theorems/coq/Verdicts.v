(* What a proof about one model claims. Each of its theorems has the form "holds problem claim".

   Problems.v defines the model, Rules.v the mean update of a rule, and RuleRuns.v its sampled runs. The notions that
   the claims use are those of Statements.v and RunStatements.v. *)

From Bignums Require Import BigQ.
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix.
From TDVerify Require Import Statements RunStatements Problems Rules RuleRuns.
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

(* What sampled runs do. The least-squares claims are about LSTD for TD, and about ELSTD for ETD. *)
Inductive outcome :=
  | Converges (start : seq bigQ) (limit : seq range)
  | EstimatesConverge
  | LeastSquaresConverges (limit : seq range).

Inductive model_trace := Eligibility | FollowOn.
Inductive fate := Bounded (bound : bigQ) | BoundedOnceSettled (bound : bigQ) | Unbounded | AlmostSurelyUnbounded.

Inductive claim :=
  | UniqueStationary | Valid
  | OfMethod (m : method) (v : verdict)
  | WhereRunsEnter (m : method) (v : verdict)
  | OfRuns (m : method) (o : outcome)
  | OfTrace (t : model_trace) (f : fate).

Definition low_end x := match x with Exactly x | Between x _ => x end.
Definition high_end x := match x with Exactly x | Between _ x => x end.

(** * The mean update

    Here stability is that on the span of the vectors that the updates are built from, each weight apart from the others. *)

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

(* All the weights, when theta is as given and the others are 0. *)
Definition with_theta (R : realFieldType) p total (theta : 'cV[R]_(feature_count p)) : 'cV[R]_total :=
  (part p R 0 (feature_count p) total)^T *m theta.

(** * The directions that runs can enter

    A run starts with any theta, and with its other weights at 0. It enters the least space that keeps its updates, which
    can be smaller than the span above. So one such space that is stable shows the least to be stable. *)

Section Entered.
Variables (R : realFieldType) (p : problem) (d : 'cV[R]_(state_count p)) (r : rule).
Local Notation total := (total_width p r).
Local Notation u := (rule_update d r).

(* Weights that have moved only within the span of U's rows are moved within it by x' = H x + g. *)
Definition keeps count (U : 'M[R]_(count, total)) H g := forall (theta : 'cV_(feature_count p)) moved,
  in_span U moved -> in_span U (H *m (with_theta total theta + moved) + g).

Definition keeps_updates count (U : 'M[R]_(count, total)) := keeps U (update_C u) (update_b u) /\
  forall s0 e past, possible (Run (step_chain R p) s0) (e :: past) -> keeps U (rule_H R r (e :: past)) (rule_g R r (e :: past)).
End Entered.

Definition entered_verdict_holds (R : rcfType) p (d : 'cV[R]_(state_count p)) r v :=
  let C := update_C (rule_update d r) in match v with
  | Stable => exists count (U : 'M_(count, total_width p r)), keeps_updates d U /\ stable U C
  | Unstable => forall count (U : 'M_(count, total_width p r)), keeps_updates d U -> unstable U C
  | _ => False
  end.

(** * Sampled runs

    A run follows the behaviour from any state s0, with no past. Its steps are c1 / (c2 + t), for any c1, c2 > 0. *)

Section Runs.
Variables (R : archimedean_field) (p : problem) (d : 'cV[R]_(state_count p)).
Local Notation model := (model_of R p).
Local Notation n := (state_count p).
Local Notation k := (feature_count p).

Definition on_every_run q (c : markov_chain R n q) (property : run R n q -> (nat -> R) -> Prop) :=
  stochastic c /\ forall s0 c1 c2, 0 < c1 -> 0 < c2 -> property (Run c s0) (harmonic c1 c2).

(* The weights follow x := x + step (H x + g) from start, and tend almost surely to limit. *)
Definition tends q (c : markov_chain R n q) total (H : 'I_n -> history q -> 'M_total) g start limit :=
  on_every_run c (fun run step =>
    vanishes_almost_surely run (fun h => l1 (iterates step (H (origin run)) (g (origin run)) start h - limit))).

(* From every theta the weights tend to a fixed point of u. From the stated one, they tend to the stated point. *)
Definition converges (u : update R) (goes : 'cV_(dimension u) -> 'cV_(dimension u) -> Prop) start limit :=
  (forall theta : 'cV_k, exists x, @fixed R u x /\ goes (with_theta _ theta) x) /\
  exists x, [/\ @fixed R u x, goes (with_theta _ (column_of R k start)) x & @located R u limit x].

(* TD and ETD add step (earnings + difference theta) z to theta, where z is the trace. Only with state values does
   the ratio multiply the reward, and in ETD the current features too. *)
Definition earnings (e : edge R n) : 'rV[R]_1 :=
  if problem_values p is StateValues then weighted_reward e else (reward e)%:M.
Definition difference (emphatic : bool) :=
  if (emphatic, problem_values p) is (true, StateValues) then etd_difference model else td_difference model.
Definition trace_from (emphatic : bool) s0 : history (size (edges model)) -> 'cV[R]_k :=
  if emphatic then etd_trace (interest model s0) (interest model s0 *: phi model s0) else td_trace (phi model s0).
Definition weighting_of (emphatic : bool) := if emphatic then emphasis model (entries d) else entries d.

Section OfThePapers.
Variable emphatic : bool.
Local Notation u := (weighted_update (weighting_of emphatic)).
Definition sampled_C s0 := sample (trace_from emphatic s0) (difference emphatic).
Definition sampled_b s0 := sample (trace_from emphatic s0) earnings.

(* From any first estimates. If C is invertible, least_squares_converge includes that theta tends to - C^-1 b. *)
Definition estimates_converge := on_every_run (behaviour model) (fun run step => forall C0 b0,
  least_squares_converge run step (running_averages step (sampled_C (origin run)) C0)
    (running_averages step (sampled_b (origin run)) b0) (update_C u) (update_b u)).

Definition papers_outcome_holds o := match o with
  | Converges start limit => @converges u (tends (behaviour model) sampled_C sampled_b) start limit
  | EstimatesConverge => estimates_converge
  | LeastSquaresConverges limit =>
      [/\ estimates_converge, update_C u \in unitmx & @located R u limit (- invmx (update_C u) *m update_b u)]
  end.
End OfThePapers.

Definition outcome_holds m o := match m, o with
  | TD, _ => papers_outcome_holds false o
  | ETD, _ => papers_outcome_holds true o
  | Linear r, Converges start limit =>
      @converges (rule_update d r) (tends (step_chain R p) (fun=> rule_H R r) (fun=> rule_g R r)) start limit
  | Linear _, _ => False
  end.
End Runs.

(** * The traces *)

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
  | AlmostSurelyUnbounded => stochastic (behaviour model) /\ exists2 c, component c &
      forall s0 start, almost_surely_unbounded (Run (behaviour model) s0) (scalar_trace trace_factor_of c start)
  end.
End Traces.

(** * Every claim *)

Definition holds (p : problem) (c : claim) : Prop := well_shaped p /\ match c with
  | UniqueStationary => problem_weighting p = Stationary /\
      forall R, irreducible (model_of R p) /\ @for_the_weighting R p (fun=> True)
  | Valid => forall R, valid (model_of R p)
  | OfMethod m v =>
      (forall R, has_a_mean R p m /\ @for_the_weighting R p (fun d => verdict_holds d (mean_update d m) v)) /\
      (forall R : rcfType, @for_the_weighting R p (fun d => eigenvalues_agree (mean_update d m) v))
  | WhereRunsEnter (Linear r) v => forall R : rcfType,
      rule_has_a_mean p R r /\ @for_the_weighting R p (fun d => entered_verdict_holds d r v)
  | WhereRunsEnter _ _ => False
  | OfRuns m o => problem_weighting p = Stationary /\
      forall R : archimedean_field, has_a_mean R p m /\ @for_the_weighting R p (fun d => outcome_holds d m o)
  | OfTrace t f => forall R, fate_holds R p t f
  end.
