(* The definitions, and the statement of every theorem. This is the only file that a referee has to read:
   Theorems.v proves each claim below under the same name.

   How to read the notation:

     'I_n                the states 0, ..., n - 1      A *m B, a *: A    matrix product, scalar multiple
     'M_(n, k), 'M_k     n by k and k by k matrices    A^T, invmx A      transpose, inverse
     'cV_k               column vectors of length k    A \in unitmx      A is invertible
     A i j, x i 0        entries                       a%:M              a times the identity
     `|x|, x ^+ t        absolute value, t-th power    seq T             lists of T
     P -> Q              P implies Q                   [/\ P, Q & S]     P and Q and S
     \sum_(e <- l | P e) the sum over the e in the list l that satisfy P

   The numbers R are any ordered field (realFieldType), such as the rationals or the reals. Limits need an
   Archimedean one (archimedean_field), and eigenvalues a real closed one (rcfType). The reals are both. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

(* An ordered field in which the whole numbers pass every bound. *)
Record archimedean_field := Archimedean {
  ordered_field :> realFieldType; whole_number_above : forall x : ordered_field, exists n : nat, x < n%:R }.

(** * Models *)

(* One transition of the behaviour chain. Its ratio is the target's probability over the behaviour's.
   The edge that ends an episode leads to the next start, with discount 0. *)
Record edge (R : realFieldType) (n : nat) := Edge {
  source : 'I_n; destination : 'I_n; probability : R; ratio : R; reward : R; discount : R }.

(* n states and k features. Row s of the features is phi(s). Parallel edges stay apart. *)
Record model (R : realFieldType) (n k : nat) := Model {
  edges : seq (edge R n); features : 'M[R]_(n, k); lambda : 'I_n -> R; interest : 'I_n -> R }.

(* Bookkeeping that lets us write "e \in edges m". *)
Lemma edge_comparable R n : comparable (edge R n).
Proof. by rewrite /comparable /decidable; decide equality; apply: eq_comparable. Qed.
Definition edge_equality (R : realFieldType) (n : nat) : eqType.
Proof. by exists (edge R n); do ?[apply: (compareP (@edge_comparable R n)) | econstructor]. Defined.
Canonical edge_eqType R n := Eval hnf in edge_equality R n.

Section Quantities.
Variables (R : realFieldType) (n k : nat) (m : model R n k).
Implicit Types (s t : 'I_n) (d w : 'I_n -> R) (e : edge R n) (path : seq (edge R n)).

Definition diag w : 'M[R]_n := diag_mx (\row_s w s).

(* The discounted target chain. With a constant discount it is alpha Q in Yu (2010). *)
Definition K : 'M[R]_n := \matrix_(s, t)
  \sum_(e <- edges m | (source e == s) && (destination e == t)) probability e * ratio e * discount e.

Definition mean_reward : 'cV[R]_n :=
  \col_s \sum_(e <- edges m | source e == s) probability e * ratio e * reward e.

Definition true_values : 'cV[R]_n := invmx (1%:M - K) *m mean_reward.

(* The mean update is C theta + b. TD(lambda) has w = d, and ETD(lambda) has w = emphasis d,
   where d is the stationary distribution or a given weighting. *)
Definition mean_traces w : 'M[R]_(k, n) := (features m)^T *m diag w *m invmx (1%:M - K *m diag (lambda m)).
Definition C w : 'M[R]_k := mean_traces w *m (K - 1%:M) *m features m.
Definition b w : 'cV[R]_k := mean_traces w *m mean_reward.

Definition follow_on d s : R := (invmx (1%:M - K^T) *m \col_t (d t * interest m t)) s 0.
Definition emphasis d s : R := lambda m s * (d s * interest m s) + (1 - lambda m s) * follow_on d s.

(* The features of the states where w > 0, with rows of 0 for the others. These rows span the space W.
   The rank is k exactly when k of them are linearly independent. *)
Definition features_on w : 'M[R]_(n, k) := \matrix_(s, j) if 0 < w s then features m s j else 0.

(* The path leads from s to t along edges of the model. *)
Fixpoint walk s path t : bool :=
  if path is e :: rest then [&& e \in edges m, source e == s & walk (destination e) rest t] else s == t.

Definition irreducible := forall s t, exists path, walk s path t.

Definition nonnegative w := forall s, 0 <= w s.

Definition stationary d := [/\ nonnegative d, \sum_s d s = 1 &
  forall t, d t = \sum_(e <- edges m | destination e == t) d (source e) * probability e].

Record well_formed : Prop := WellFormed {
  probability_positive : forall e, e \in edges m -> 0 < probability e;
  behaviour_sums_to_one : forall s, \sum_(e <- edges m | source e == s) probability e = 1;
  ratio_nonnegative : forall e, e \in edges m -> 0 <= ratio e;
  target_sums_to_one : forall s, \sum_(e <- edges m | source e == s) probability e * ratio e = 1;
  discount_in_range : forall e, e \in edges m -> 0 <= discount e <= 1;
  lambda_in_range : forall s, 0 <= lambda m s <= 1;
  interest_nonnegative : nonnegative (interest m) }.

(* The standing assumptions. Rows of K may sum to 1, and the features may be dependent. *)
Definition valid := well_formed /\ 1%:M - K \in unitmx.

(* From every state the target can reach an edge with a discount below 1. *)
Definition target_terminates := forall s, exists path t,
  [/\ walk s path t, all (fun e => 0 < ratio e) path & has (fun e => discount e < 1) path].

Definition on_policy := forall e, e \in edges m -> ratio e = 1.
Definition constant_lambda := forall s t, lambda m s = lambda m t.

(** * Traces *)

(* Along an edge e, one component z of a trace becomes a(e) z + c(destination e). The eligibility trace has
   a = eligibility_factor and c = feature j. The follow-on trace has a = follow_on_factor and c = interest. *)
Definition follow_on_factor e : R := discount e * ratio e.
Definition eligibility_factor e : R := lambda m (destination e) * follow_on_factor e.
Definition feature j s : R := features m s j.

Definition path_probability path : R := \prod_(e <- path) probability e.
Definition repeated (times : nat) path := flatten (nseq times path).

Variables (a : edge R n -> R) (c : 'I_n -> R).

Definition trace_after path (z : R) : R := foldl (fun z e => a e * z + c (destination e)) z path.
Definition gain path : R := \prod_(e <- path) a e.

(* The value that a cycle leaves unchanged: -epsilon / (gain - 1) in Yu (2010). *)
Definition nu cycle : R := - trace_after cycle 0 / (gain cycle - 1).

(* From z, enough trips round the cycle pass any bound, on a path of positive probability. *)
Definition blows_up s cycle z := forall bound, exists enough, forall times, (enough <= times)%N ->
  let path := repeated times cycle in
  [/\ walk s path s, 0 < path_probability path & bound < `|trace_after path z|].

(* Whatever the trace is in state s, some path of positive probability takes it past any bound. *)
Definition unbounded_from s := forall z bound, exists path,
  [/\ walk s path s, 0 < path_probability path & bound < `|trace_after path z|].

(* Each edge maps the interval centre +- radius of its source into that of its destination. *)
Definition invariant_intervals (centre radius : 'I_n -> R) := forall e, e \in edges m ->
  `|a e * centre (source e) + c (destination e) - centre (destination e)| + `|a e| * radius (source e)
  <= radius (destination e).
End Quantities.

(** * Definiteness and the mean dynamics, for any matrix C and vector b *)

Section Forms.
Variables (R : realFieldType) (k : nat).
Implicit Types (A M P : 'M[R]_k) (x : 'cV[R]_k).

Definition form A x : R := (x^T *m A *m x) 0 0.
Definition squared_norm x : R := \sum_i x i 0 ^+ 2.

(* A need not be symmetric. *)
Definition positive_definite A := forall x, x != 0 -> 0 < form A x.
Definition negative_definite A := forall x, x != 0 -> form A x < 0.
Definition negative_semidefinite A := forall x, form A x <= 0.

Definition diagonally_dominant A := forall i, \sum_(j | j != i) `|A i j| < A i i.

(* The witnesses of a certificate. The form of (decrease M P) is how fast that of P falls along x' = M x. *)
Definition decrease M P := - (M^T *m P + P *m M).
Definition stable_witness M P := positive_definite P /\ positive_definite (decrease M P).
Definition unstable_witness M P (shift : R) x :=
  [/\ 0 <= shift, positive_definite (decrease (M - shift%:M) P) & form P x < 0].
End Forms.

Section Dynamics.
Variables (R : realFieldType) (n k : nat) (W : 'M[R]_(n, k)) (C : 'M[R]_k) (b : 'cV[R]_k).

(* x is a combination of the rows of W. *)
Definition in_span (x : 'cV[R]_k) := exists coefficients, x = W^T *m coefficients.
Definition updates_stay_in := forall theta, in_span (C *m theta + b).

(* The rows of B are independent and span the same space as those of W, and M is C in that basis. *)
Definition matrix_in_basis r (B : 'M[R]_(r, k)) (M : 'M[R]_r) :=
  [/\ row_free B, (B == W)%MS & C *m B^T = B^T *m M].

(* C (u + i v) = (re + i im) (u + i v), for some u + i v other than 0 with u and v in the span. *)
Definition eigenvalue_on (re im : R) := exists u v,
  [/\ in_span u, in_span v, (u != 0) || (v != 0), C *m u = re *: u - im *: v & C *m v = im *: u + re *: v].

(* Where t steps of theta := theta + step (C theta + b) lead. *)
Definition iterate (step : R) (t : nat) start := iter t (fun theta => theta + step *: (C *m theta + b)) start.

(* With small steps, every run approaches a fixed point geometrically. *)
Definition contracts := exists small rate scale, [/\ 0 < small, 0 < rate, small * rate < 1 &
  forall start, exists limit, [/\ C *m limit + b = 0, in_span (start - limit) &
    forall step t, 0 < step <= small ->
      squared_norm (iterate step t start - limit) <= scale * (1 - step * rate) ^+ t * squared_norm (start - limit)]].

(* With small steps, any two runs that start a certain gap apart separate geometrically. *)
Definition diverges := exists small rate scale gap, [/\ 0 < small, 0 < rate, 0 < scale, in_span gap &
  forall start step t, 0 < step <= small ->
    scale * (1 + step * rate) ^+ t <= squared_norm (iterate step t (start + gap) - iterate step t start)].
End Dynamics.

(* Only a real closed field holds the real and imaginary parts of every eigenvalue. *)
Definition stable (R : rcfType) n k (W : 'M[R]_(n, k)) C := forall re im, eigenvalue_on W C re im -> re < 0.
Definition unstable (R : rcfType) n k (W : 'M[R]_(n, k)) C := exists re im, eigenvalue_on W C re im /\ 0 < re.

(** * The theorems *)

Module Claim.

(** ** The quantities are well defined *)

Definition termination_suffices := forall R n k (m : model R n k),
  well_formed m -> target_terminates m -> valid m.

Definition traces_have_a_mean := forall R n k (m : model R n k),
  valid m -> 1%:M - K m *m diag (lambda m) \in unitmx.

Definition stationary_exists := forall R n k (m : model R n.+1 k), well_formed m -> exists d, stationary m d.

Definition stationary_unique := forall R n k (m : model R n k) d d',
  well_formed m -> irreducible m -> stationary m d -> stationary m d' -> forall s, d s = d' s.

Definition stationary_positive := forall R n k (m : model R n k) d,
  well_formed m -> irreducible m -> stationary m d -> forall s, 0 < d s.

Definition updates_stay_in_span := forall R n k (m : model R n k) w,
  nonnegative w -> updates_stay_in (features_on m w) (C m w) (b m w).

(** ** Emphatic TD: Yu (2015), "Stability property of C". The weighting d need not be stationary. *)

Definition etd_semidefinite := forall R n k (m : model R n k) d,
  valid m -> nonnegative d -> negative_semidefinite (C m (emphasis m d)).

Definition etd_definite_iff_full_rank := forall R n k (m : model R n k) d,
  valid m -> nonnegative d ->
  negative_definite (C m (emphasis m d)) <-> \rank (features_on m (emphasis m d)) = k.

Definition etd_interest_suffices := forall R n k (m : model R n k) d,
  valid m -> (forall s, 0 < d s) ->
  \rank (features_on m (interest m)) = k -> negative_definite (C m (emphasis m d)).

(* On the span of the emphasized features, no condition on the rank is needed. *)
Definition etd_stable := forall (R : rcfType) n k (m : model R n k) d,
  valid m -> nonnegative d -> let w := emphasis m d in stable (features_on m w) (C m w).

Definition etd_contracts := forall R n k (m : model R n k) d,
  valid m -> nonnegative d -> let w := emphasis m d in contracts (features_on m w) (C m w) (b m w).

(** ** On-policy TD(lambda) *)

Definition on_policy_semidefinite := forall R n k (m : model R n k) d,
  valid m -> on_policy m -> constant_lambda m -> stationary m d -> negative_semidefinite (C m d).

Definition on_policy_definite := forall R n k (m : model R n k) d,
  valid m -> on_policy m -> constant_lambda m -> stationary m d -> irreducible m ->
  \rank (features m) = k -> negative_definite (C m d).

(** ** Traces *)

(* Yu (2010), Proposition 3.1, along paths. The hypotheses on the cycle are her (a), (b) and (c),
   with sign = 1 for her equation (21) and sign = -1 for (22). *)
Definition amplifying_cycle := forall (R : archimedean_field) n k (m : model R n k) s cycle j sign,
  let a := eligibility_factor m in let c := feature m j in
  well_formed m -> walk m s cycle s -> 1 < gain a cycle ->
  all (fun e => 0 <= sign * c (destination e)) cycle -> has (fun e => 0 < sign * c (destination e)) cycle ->
  sign * nu a c cycle < 0 /\ forall z, z != nu a c cycle -> blows_up m a c s cycle z.

(* The two witnesses of growth, for any trace. *)
Definition escaping_cycle_unbounded := forall (R : archimedean_field) n k (m : model R n k) a c s cycle escape,
  (forall e, e \in edges m -> 0 < probability e) -> walk m s cycle s -> 1 < `|gain a cycle| ->
  walk m s escape s -> trace_after a c escape (nu a c cycle) != nu a c cycle -> unbounded_from m a c s.

Definition drifting_cycle_unbounded := forall (R : archimedean_field) n k (m : model R n k) a c s cycle,
  (forall e, e \in edges m -> 0 < probability e) -> walk m s cycle s -> gain a cycle = 1 ->
  trace_after a c cycle 0 != 0 -> unbounded_from m a c s.

(* The converse: a trace that starts in its interval stays in the intervals on every path. *)
Definition intervals_bound_trace := forall R n k (m : model R n k) a c centre radius s path t z,
  invariant_intervals m a c centre radius -> walk m s path t ->
  `|z - centre s| <= radius s -> `|trace_after a c path z - centre t| <= radius t.

(* If it starts outside, the excess is multiplied by the gain of the path at most. *)
Definition intervals_bound_excess := forall R n k (m : model R n k) a c centre radius s path t z excess,
  invariant_intervals m a c centre radius -> walk m s path t ->
  `|z - centre s| <= radius s + excess ->
  `|trace_after a c path z - centre t| <= radius t + `|gain a path| * excess.

(** ** What the witnesses of a certificate prove *)

Definition congruence_proves_definite := forall (R : realFieldType) k (S T : 'M[R]_k),
  S^T = S -> diagonally_dominant (T^T *m S *m T) -> positive_definite S.

Definition stable_witness_eigenvalues := forall (R : rcfType) n k r (W : 'M[R]_(n, k)) C B (M P : 'M_r),
  matrix_in_basis W C B M -> stable_witness M P -> stable W C.

Definition stable_witness_contracts := forall (R : realFieldType) n k r (W : 'M[R]_(n, k)) C b B (M P : 'M_r),
  updates_stay_in W C b -> matrix_in_basis W C B M -> stable_witness M P -> contracts W C b.

Definition unstable_witness_eigenvalue := forall (R : rcfType) n k r (W : 'M[R]_(n, k)) C B (M P : 'M_r) shift x,
  matrix_in_basis W C B M -> unstable_witness M P shift x -> unstable W C.

Definition unstable_witness_diverges :=
  forall (R : realFieldType) n k r (W : 'M[R]_(n, k)) C b B (M P : 'M_r) shift x,
  matrix_in_basis W C B M -> unstable_witness M P shift x -> diverges W C b.

(* The two geometric rates, read as limits. *)
Definition contraction_converges := forall (R : archimedean_field) n k (W : 'M[R]_(n, k)) C b,
  contracts W C b -> exists2 small, 0 < small & forall start, exists2 limit, C *m limit + b = 0 &
  forall step error, 0 < step <= small -> 0 < error ->
  exists enough, forall t, (enough <= t)%N -> squared_norm (iterate C b step t start - limit) < error.

Definition divergence_passes_every_bound := forall (R : archimedean_field) n k (W : 'M[R]_(n, k)) C b,
  diverges W C b -> exists small gap, [/\ 0 < small, in_span W gap &
  forall start step bound, 0 < step <= small -> exists enough, forall t, (enough <= t)%N ->
    bound < squared_norm (iterate C b step t (start + gap) - iterate C b step t start)].

End Claim.
