(* Sampled runs: the definitions, and the statement of every theorem about them. With Statements.v, which has the
   key to the notation, this is all that a referee has to read. RunTheorems.v proves each claim under the same name.

   Every probability here is a finite sum over the histories of some length, so no measure is needed. More notation:

     e :: past           a list with the head e        [::]              the empty list
     size h, behead h    its length, and its tail      b%:R              1 if b holds, and 0 if not
     row s A             row s of A                    f =1 g            f and g agree everywhere *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix.
From TDVerify Require Import Statements.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

(** * Sequences and step sizes. Sums are in Cauchy's form, so the field need not be complete. *)

Definition eventually (P : nat -> Prop) := exists N, forall t, (N <= t)%N -> P t.

Section Sequences.
Variable R : realFieldType.
Implicit Types a v : nat -> R.

(* These are used for sequences that are not negative. *)
Definition tends_to_zero v := forall eps, 0 < eps -> eventually (fun t => v t <= eps).
Definition summable v := forall eps, 0 < eps -> eventually (fun N => forall M, \sum_(N <= t < M) v t <= eps).
Definition sums_to_infinity v := forall N bound, eventually (fun M => bound <= \sum_(N <= t < M) v t).
Definition order_1_over_t v := exists bound, forall t, v t * t%:R <= bound.

Definition cauchy v := forall eps, 0 < eps -> eventually (fun N => forall M, (N <= M)%N -> `|v M - v N| <= eps).

(* Yu (2010), Assumption 2.2. *)
Definition assumption_2_2 a := [/\ forall t, 0 < a t <= 1, eventually (fun t => a t.+1 <= a t),
  sums_to_infinity a & summable (fun t => a t ^+ 2)].

(* The theorems ask less: a step may pass 1, and the steps need only have a finite total variation. *)
Record diminishing a : Prop := Diminishing {
  steps_nonnegative : forall t, 0 <= a t;
  steps_sum_to_infinity : sums_to_infinity a;
  squares_summable : summable (fun t => a t ^+ 2);
  variation_summable : summable (fun t => `|a t.+1 - a t|) }.

Definition harmonic (c1 c2 : R) (t : nat) := c1 / (c2 + t%:R).

(* The sum of the sizes of the entries. *)
Definition l1 p q (A : 'M[R]_(p, q)) := \sum_i \sum_j `|A i j|.
End Sequences.

(** * Markov chains *)

(* n states and q numbered edges. The chain may be periodic. *)
Record markov_chain (R : realFieldType) (n q : nat) := MarkovChain {
  leaves : 'I_q -> 'I_n; enters : 'I_q -> 'I_n; chance : 'I_q -> R }.

Record run (R : realFieldType) (n q : nat) := Run { run_chain :> markov_chain R n q; origin : 'I_n }.

(* The edges taken so far, the newest first. The time is its length. A random process is a function of it. *)
Notation history q := (seq 'I_q).

Fixpoint histories q t : seq (history q) :=
  if t is u.+1 then [seq e :: past | past <- histories q u, e <- index_enum _] else [:: [::]].

(* Whether the event held at some time from N until now. *)
Fixpoint since q N (event : pred (history q)) h :=
  (N <= size h)%N && (event h || if h is _ :: past then since N event past else false).

Section Probability.
Variables (R : realFieldType) (n q : nat) (p : run R n q).
Implicit Types (h : history q) (event : pred (history q)) (f error : history q -> R).

Definition current h := if h is e :: _ then enters p e else origin p.
Fixpoint possible h := if h is e :: past then (leaves p e == current past) && possible past else true.

Definition expectation t f := \sum_(h <- histories q t | possible h) (\prod_(e <- h) chance p e) * f h.
Definition probability_at t event := expectation t (fun h => (event h)%:R).

(* With probability 1, the event holds from some time on: for a late N it is unlikely to fail between N and any M. *)
Definition finally event := forall delta, 0 < delta ->
  eventually (fun N => forall M, probability_at M (since N (fun h => ~~ event h)) <= delta).

(* With probability 1, the event holds at some time from N on. *)
Definition happens_after N event := forall delta, 0 < delta ->
  exists2 M, (N <= M)%N & probability_at M (fun h => ~~ since N event h) <= delta.
Definition infinitely_often event := forall N, happens_after N event.

Definition vanishes_in_mean error := tends_to_zero (fun t => expectation t error).
Definition vanishes_in_probability error := forall eps, 0 < eps ->
  tends_to_zero (fun t => probability_at t (fun h => eps < error h)).
Definition vanishes_almost_surely error := forall eps, 0 < eps -> finally (fun h => error h <= eps).

Definition always_bounded f := exists bound, forall h, possible h -> `|f h| <= bound.
Definition almost_surely_unbounded f := forall bound, happens_after 0 (fun h => bound < `|f h|).

(* In mean, and almost surely too if the steps a are of order 1/t. *)
Definition vanishes_with (a : nat -> R) error :=
  vanishes_in_mean error /\ (order_1_over_t a -> vanishes_almost_surely error).
End Probability.

Section Chains.
Variables (R : realFieldType) (n q : nat) (c : markov_chain R n q).

Definition stochastic := (forall e, 0 < chance c e) /\ forall s, \sum_(e | leaves c e == s) chance c e = 1.
Definition communicating := forall s t, exists2 h, possible (Run c s) h & current (Run c s) h = t.

(* What the edges that enter the state t bring to it. *)
Definition arriving (x : 'I_q -> R) t := \sum_(e | enters c e == t) chance c e * x e.
Definition equilibrium (d : 'I_n -> R) := \sum_s d s = 1 /\ forall t, d t = arriving (fun e => d (leaves c e)) t.

(* The matrix of the mean size of the gain has a spectral radius below 1. The gain itself may be far above 1. *)
Definition fades (gain : 'I_q -> R) := exists u : 'I_n -> R,
  forall s, 0 < u s /\ \sum_(e | leaves c e == s) chance c e * (`|gain e| * u (enters c e)) < u s.
End Chains.

(** * The two kinds of algorithm, with the step a(t) from time t to t + 1 *)

Section Algorithms.
Variables (R : realFieldType) (q : nat) (a : nat -> R).

(* G := (1 - a) G + a f *)
Fixpoint running_average (f : history q -> R) start h :=
  if h is _ :: past then (1 - a (size past)) * running_average f start past + a (size past) * f h else start.

Definition running_averages k l (F : history q -> 'M[R]_(k, l)) (start : 'M_(k, l)) h :=
  \matrix_(i, j) running_average (fun h => F h i j) (start i j) h.

(* x := x + a (H x + g) *)
Fixpoint iterates k (H : history q -> 'M[R]_k) (g : history q -> 'cV[R]_k) start h :=
  if h is _ :: past then let x := iterates H g start past in x + a (size past) *: (H h *m x + g h) else start.
End Algorithms.

(** * Linear rules *)

(* C has a Lyapunov matrix on the span of the rows of W. *)
Definition stable_on (R : realFieldType) w k (W : 'M[R]_(w, k)) C :=
  exists r B (M P : 'M_r), matrix_in_basis W C B M /\ stable_witness M P.

Section LinearProcesses.
Variables (R : realFieldType) (n q : nat) (p : run R n q) (d : 'I_n -> R) (bounded_traces : bool).

(* The processes that traces can build, each with its mean. The mean at e is d(leaves e) times the long-run mean of
   the process on the steps that take e. A process may start at any value. *)
Inductive linear_process : (history q -> R) -> ('I_q -> R) -> Prop :=
  | Constant : linear_process (fun=> 1) (fun e => d (leaves p e))
  | Scaled (factor : 'I_q -> R) f mean : linear_process f mean ->
      linear_process (fun h => if h is e :: _ then factor e * f h else 0) (fun e => factor e * mean e)
  | Added f g mean mean' : linear_process f mean -> linear_process g mean' ->
      linear_process (fun h => f h + g h) (fun e => mean e + mean' e)
  | Delayed f mean : linear_process f mean ->
      linear_process (fun h => f (behead h)) (fun e => arriving p mean (leaves p e))
  | Traced gain input input_mean z mean : linear_process input input_mean -> fades p gain ->
      (forall e past, z (e :: past) = gain e * z past + input (e :: past)) ->
      (forall e, mean e = gain e * arriving p mean (leaves p e) + input_mean e) ->
      (bounded_traces -> always_bounded p z) -> linear_process z mean
  | Equivalent f g mean mean' : linear_process f mean ->
      (forall e past, f (e :: past) = g (e :: past)) -> mean =1 mean' -> linear_process g mean'.

(* Each entry of F is such a process, and X is the long-run mean of F. *)
Definition linear_with_mean k l (F : history q -> 'M[R]_(k, l)) (X : 'M_(k, l)) :=
  forall i j, exists2 mean, linear_process (fun h => F h i j) mean & X i j = \sum_e chance p e * mean e.
End LinearProcesses.

(** * TD, ETD and their least-squares forms, on a model *)

Definition chain_of (R : realFieldType) n q (numbered_edge : 'I_q -> edge R n) := MarkovChain
  (fun i => source (numbered_edge i)) (fun i => destination (numbered_edge i)) (fun i => probability (numbered_edge i)).

Section OnAModel.
Variables (R : realFieldType) (n k : nat) (m : model R n k).
Local Notation q := (size (edges m)).
Implicit Types (h : history q) (e : edge R n) (z : history q -> 'cV[R]_k).

Definition edge_at (i : 'I_q) := tnth (in_tuple (edges m)) i.
Definition behaviour := chain_of edge_at.
Definition phi s : 'cV[R]_k := (row s (features m))^T.

(* Yu (2010), Assumption 2.1, widened as in her section 5. Every valid model with an irreducible behaviour has such
   a d, and so may a linear system whose ratios are not those of a policy. *)
Definition sampled_under d := [/\ stochastic behaviour, irreducible m, stationary m d &
  fades behaviour (fun i => eligibility_factor m (edge_at i))].

(* A trace that follows z := a(e) z + c(destination e), as in Statements.v. *)
Fixpoint scalar_trace (a : edge R n -> R) (c : 'I_n -> R) start h :=
  if h is i :: past then a (edge_at i) * scalar_trace a c start past + c (destination (edge_at i)) else start.

(* z := lambda gamma rho z + M phi *)
Fixpoint eligibility_trace (M : history q -> R) start h : 'cV[R]_k :=
  if h is i :: past then
    eligibility_factor m (edge_at i) *: eligibility_trace M start past + M h *: phi (destination (edge_at i))
  else start.

(* Yu (2010), equation (8). *)
Definition td_trace := eligibility_trace (fun=> 1).

(* Yu (2015): F := gamma rho F + i, and M = lambda i + (1 - lambda) F. *)
Definition follow_on_trace := scalar_trace (@follow_on_factor R n) (interest m).
Definition sampled_emphasis F0 h := if h is i :: _ then let s := destination (edge_at i) in
  lambda m s * interest m s + (1 - lambda m s) * follow_on_trace F0 h else 0.
Definition etd_trace F0 := eligibility_trace (sampled_emphasis F0).

(* The trace before the newest edge, times a row psi that is read on that edge; and the mean of psi from each state. *)
Definition sample z l (psi : edge R n -> 'rV[R]_l) h := if h is i :: past then z past *m psi (edge_at i) else 0.
Definition mean_by_state l (psi : edge R n -> 'rV[R]_l) : 'M[R]_(n, l) :=
  \matrix_(s, j) \sum_(e <- edges m | source e == s) probability e * psi e 0 j.

(* The rows that give b and C. Yu (2010), equation (12), leaves the ratio off the current features,
   and Yu (2015) does not. *)
Definition weighted_reward e : 'rV[R]_1 := (ratio e * reward e)%:M.
Definition td_difference e := ((ratio e * discount e) *: phi (destination e) - phi (source e))^T.
Definition etd_difference e := (ratio e *: (discount e *: phi (destination e) - phi (source e)))^T.

(* What both papers prove of the estimates of C and b, and of theta = - C^-1 b. *)
Definition least_squares_converge (p : run R n q) a (Ct : history q -> 'M[R]_k) (bt : history q -> 'cV[R]_k) C b :=
  let error h := l1 (- invmx (Ct h) *m bt h - - invmx C *m b) in
  [/\ vanishes_with p a (fun h => l1 (Ct h - C)), vanishes_with p a (fun h => l1 (bt h - b)),
      C \in unitmx -> tends_to_zero (fun t => probability_at p t (fun h => Ct h \notin unitmx)) /\
        vanishes_in_probability p error &
      C \in unitmx -> order_1_over_t a -> finally p (fun h => Ct h \in unitmx) /\ vanishes_almost_surely p error].

(* theta tends almost surely to the fixed point, for the weighting w, that lies in theta_0 + W. *)
Definition reaches_fixed_point (p : run R n q) w (theta : history q -> 'cV[R]_k) :=
  exists limit, [/\ C m w *m limit + b m w = 0, in_span (features_on m w) (theta [::] - limit) &
    vanishes_almost_surely p (fun h => l1 (theta h - limit))].

Variable f : edge R n -> 'cV[R]_k -> R.

Definition lipschitz := exists L, forall e, e \in edges m -> forall z z' : 'cV_k, `|f e z - f e z'| <= L * l1 (z - z').
Definition observed z h := if h is i :: past then f (edge_at i) (z past) else 0.

(* The mean of f after T steps from the state s and the trace z. *)
Fixpoint mean_after T s (z : 'cV[R]_k) := \sum_(e <- edges m | source e == s) probability e *
  if T is U.+1 then mean_after U (destination e) (eligibility_factor m e *: z + phi (destination e)) else f e z.

(* The stationary mean of f, with the trace cut to its last T terms. *)
Definition truncated_mean (d : 'I_n -> R) T := \sum_s d s * mean_after T s 0.
End OnAModel.

(** * The theorems *)

Module RunClaim.

(** ** The definitions mean something *)

Definition probabilities_sum_to_one := forall R n q (p : run R n q) t,
  stochastic p -> expectation p t (fun=> 1) = 1.

Definition almost_sure_limit_unique := forall R n q (p : run R n q) k l (F : history q -> 'M_(k, l)) X Y,
  stochastic p ->
  vanishes_almost_surely p (fun h => l1 (F h - X)) -> vanishes_almost_surely p (fun h => l1 (F h - Y)) -> X = Y.

Definition bounded_is_not_unbounded := forall R n q (p : run R n q) f,
  stochastic p -> always_bounded p f -> ~ almost_surely_unbounded p f.

Definition valid_model_is_sampled := forall R n k (m : model R n.+1 k),
  valid m -> irreducible m -> exists d, sampled_under m d.

(** ** The papers' steps are among those of the theorems *)

Definition assumption_2_2_suffices := forall (R : realFieldType) (a : nat -> R), assumption_2_2 a -> diminishing a.

(* The steps of Yu (2010), Remark 3.5, and of her theorem on ETD. *)
Definition slowly_varying_suffices := forall (R : archimedean_field) (a : nat -> R),
  (forall t, 0 < a t) -> sums_to_infinity a ->
  order_1_over_t a -> order_1_over_t (fun t => `|a t - a t.+1| / a t) -> diminishing a.

(* With c1 = c2 = 1 these are the steps of Theorem 3.3. *)
Definition harmonic_suffices := forall (R : archimedean_field) (c1 c2 : R),
  0 < c1 -> 0 < c2 -> diminishing (harmonic c1 c2) /\ order_1_over_t (harmonic c1 c2).

(** ** Yu (2010) *)

(* Theorems 3.1 and 3.3 and Remark 3.5, for one entry f of her function h. As in her proof, the constant is the limit
   of the truncated means. They form a Cauchy sequence, so among the reals it exists. *)
Definition lipschitz_averages_converge := forall (R : archimedean_field) n k (m : model R n k) d f,
  sampled_under m d -> lipschitz m f -> cauchy (truncated_mean m f d) /\
  forall limit, tends_to_zero (fun T => `|truncated_mean m f d T - limit|) ->
  forall a s0 z0 G0, diminishing a -> (forall t, a t <= 1) ->
  vanishes_with (Run (behaviour m) s0) a (fun h => `|running_average a (observed f (td_trace z0)) G0 h - limit|).

(* The same for her equation (11), whose limit is equation (13). *)
Definition trace_averages_converge := forall (R : archimedean_field) n k (m : model R n k) d l psi a s0 z0 (G0 : 'M_(k, l)),
  sampled_under m d -> diminishing a -> vanishes_with (Run (behaviour m) s0) a
    (fun h => l1 (running_averages a (sample (td_trace z0) psi) G0 h - mean_traces m d *m mean_by_state m psi)).

(* LSTD(lambda): equations (8) to (10). *)
Definition lstd_converges := forall (R : archimedean_field) n k (m : model R n k) d a s0 z0 C0 b0,
  sampled_under m d -> diminishing a -> least_squares_converge (Run (behaviour m) s0) a
    (running_averages a (sample (td_trace z0) (td_difference m)) C0)
    (running_averages a (sample (td_trace z0) (@weighted_reward R n)) b0) (C m d) (b m d).

(* Proposition 3.1. A cycle with her properties (a) and (b) is enough; Claim.amplifying_cycle has the sign of nu.
   Entry j of the eligibility trace has a = eligibility_factor m and c = feature m j. *)
Definition proposition_3_1 := forall (R : archimedean_field) n k (m : model R n k) a c s cycle radius s0 z0,
  let p := Run (behaviour m) s0 in let Z := scalar_trace a c z0 in
  stochastic (behaviour m) -> walk m s cycle s -> 1 < `|gain a cycle| -> 0 < radius ->
  infinitely_often p (fun h => (current p h == s) && (radius <= `|Z h - nu a c cycle|)) ->
  almost_surely_unbounded p Z.

(* Her hypothesis on nu is not needed where the witnesses of growth in Statements.v apply. *)
Definition unbounded_almost_surely := forall (R : archimedean_field) n k (m : model R n k) a c s s0 z0,
  stochastic (behaviour m) -> irreducible m -> unbounded_from m a c s ->
  almost_surely_unbounded (Run (behaviour m) s0) (scalar_trace a c z0).

(** ** Yu (2015) *)

Definition elstd_converges := forall (R : archimedean_field) n k (m : model R n k) d a s0 F0 e0 C0 b0,
  valid m -> irreducible m -> stationary m d -> diminishing a ->
  let w := emphasis m d in least_squares_converge (Run (behaviour m) s0) a
    (running_averages a (sample (etd_trace F0 e0) (etd_difference m)) C0)
    (running_averages a (sample (etd_trace F0 e0) (@weighted_reward R n)) b0) (C m w) (b m w).

Definition etd_converges := forall (R : archimedean_field) n k (m : model R n k) d a s0 F0 e0 theta0,
  valid m -> irreducible m -> stationary m d -> diminishing a -> order_1_over_t a ->
  negative_definite (C m (emphasis m d)) -> reaches_fixed_point (Run (behaviour m) s0) (emphasis m d)
    (iterates a (sample (etd_trace F0 e0) (etd_difference m)) (sample (etd_trace F0 e0) (@weighted_reward R n)) theta0).

(* C need not be definite if the run starts with no past, so the features may be dependent. *)
Definition etd_converges_on_span := forall (R : archimedean_field) n k (m : model R n k) d a s0 theta0,
  valid m -> irreducible m -> stationary m d -> diminishing a -> order_1_over_t a ->
  let z := etd_trace (interest m s0) (interest m s0 *: phi m s0) in
  reaches_fixed_point (Run (behaviour m) s0) (emphasis m d)
    (iterates a (sample z (etd_difference m)) (sample z (@weighted_reward R n)) theta0).

(** ** Stable rules *)

(* Lyapunov's theorem. So among the reals, stable_on says just that every eigenvalue on W has a negative real part. *)
Definition stable_has_witness := forall (R : rcfType) n k (W : 'M[R]_(n, k)) C b,
  updates_stay_in W C b -> stable W C -> stable_on W C.

(* Any rule x := x + a (H x + g) whose increments lie in W, and whose mean is stable there.
   If its traces are bounded, the steps may fall more slowly than 1/t. *)
Definition stable_rule_converges :=
  forall (R : archimedean_field) n q (p : run R n q) d (bounded_traces : bool) w k (W : 'M_(w, k)) H g C b a start limit,
  stochastic p -> communicating p -> equilibrium p d ->
  linear_with_mean p d bounded_traces H C -> linear_with_mean p d bounded_traces g b ->
  (forall e past x, possible p (e :: past) -> in_span W (x - start) -> in_span W (H (e :: past) *m x + g (e :: past))) ->
  stable_on W C -> C *m limit + b = 0 -> in_span W (start - limit) ->
  diminishing a -> order_1_over_t a \/ bounded_traces ->
  vanishes_almost_surely p (fun h => l1 (iterates a H g start h - limit)).

(* So does off-policy TD(lambda), with no constraint, wherever it is stable. *)
Definition td_converges := forall (R : archimedean_field) n k (m : model R n k) d a s0 z0 theta0,
  let p := Run (behaviour m) s0 in let z := td_trace z0 in
  sampled_under m d -> stable_on (features_on m d) (C m d) -> in_span (features_on m d) z0 ->
  diminishing a -> order_1_over_t a \/ always_bounded p (fun h => l1 (z h)) ->
  reaches_fixed_point p d (iterates a (sample z (td_difference m)) (sample z (@weighted_reward R n)) theta0).

End RunClaim.
