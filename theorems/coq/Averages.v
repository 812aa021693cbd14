(* The law of large numbers behind LSTD, with no second moment.

   Let U solve Poisson's equation for f: the next mean of f + U is x + U. Then the running average G of f tends to x.
   For W = G - x + a U moves by a step times a noise of mean 0, and Huber's function of W is nearly a supermartingale. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix.
From TDVerify Require Import Compatibility Arithmetic Statements RunStatements Limits Series Steps Paths Tails Huber.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Costs.
Variables (R : archimedean_field) (n q : nat) (p : proper_run R n q) (bounded_traces : bool) (a : nat -> R).
Variables (V : history q -> R) (time : nat -> nat).
Hypotheses (ok : diminishing a) (V_tame : tame p bounded_traces V).

(* The mean cost of the move a(t) V, with V read at the given time. *)
Definition mean_cost t := expectation p (time t) (fun h => cost (a t * V h)).

(* Split V at level k of its light tails. *)
Lemma mean_cost_le K A rho k t : light_with p K A rho V ->
  mean_cost t <= 4%:R * (a t * (K * A ^+ k)) ^+ 2 + 8%:R * (a t * (K * rho ^+ k)).
Proof.
case=> _ /(_ k (time t)) tail; have a_ge0 := steps_nonnegative ok t.
apply: le_trans (lerD (lexx _) (ler_wpM2l (ler0n R 8) (ler_wpM2l a_ge0 tail))).
rewrite -!expect_scale -[X in X + _](expect_const p (time t)) -expect_add; apply: expect_le => h _ _.
by apply: cost_split; rewrite ?mulr_ge0 ?excess_ge0 // -mulrDr normrM ger0_norm // ler_wpM2l ?excess_covers.
Qed.

(* The mean cost is small beside the step. *)
Lemma mean_cost_small eps : 0 < eps -> eventually (fun t => mean_cost t <= a t * eps).
Proof.
move/half_positive => half; have [K [A [rho V_light]]] := V_tame.1; have [_ _ in_range] := light_constants V_light.
have [k tail] := eventually_once (powers_small (8%:R * K) in_range half).
have [x [x_gt0 _ fits]] := small_multiple (4%:R * (K * A ^+ k) ^+ 2) half.
apply: (eventually_implies (steps_tend_to_zero ok x_gt0)) => t /(ler_wpM2l (sqr_ge0 (K * A ^+ k))) short.
have : 4%:R * (K * A ^+ k) ^+ 2 * a t + 8%:R * K * rho ^+ k <= eps by lra.
by move/(ler_wpM2l (steps_nonnegative ok t)); move: (mean_cost_le k t V_light); lra.
Qed.

(* With steps of order 1/t, use level k from time Q^k on. *)
Lemma mean_cost_summable : order_1_over_t a \/ bounded_traces -> summable mean_cost.
Proof.
have a_ge0 := steps_nonnegative ok; case=> [[c order] | /V_tame.2[bound below]]; last first.
  apply: (summable_compare (sqr_ge0 bound) _ (squares_summable ok)); apply: eventually_always => t.
  rewrite -[X in _ <= X](expect_const p (time t)); apply: expect_le => h _ /below small.
  by rewrite ge_min exprMn mulrC ler_wpM2r ?sqr_ge0 // -real_normK ?num_real // !expr2 ler_pM.
have c_ge0 : 0 <= c by have := order 0%N; rewrite mulr0.
have [K [A [rho V_light]]] := V_tame.1; have [K_ge0 _ /[dup] in_range /andP[rho_gt0 _]] := light_constants V_light.
have [Q [/ltW wide Q_gt1]] :=
  eventually_once (eventually_and (multiples_pass (A ^+ 2) rho_gt0) (ex_intro _ 2%N (fun _ => id))).
apply: (@condensation _ _ Q (4%:R * (c * K) ^+ 2 + 8%:R * (c * K)) rho) => // [|t|k t late].
- by rewrite addr_ge0 // mulr_ge0 ?ler0n ?sqr_ge0 ?mulr_ge0.
- by apply: expect_ge0 => h; apply: cost_ge0.
have short : a t * (Q ^ k)%:R <= c by apply: le_trans (order t); rewrite ler_wpM2l ?ler_nat.
have growth : (A ^+ k) ^+ 2 <= rho ^+ k * (Q ^ k)%:R.
  by rewrite natrX exprAC -exprMn mulr_natr lerXn2r ?nnegrE ?sqr_ge0 // (le_trans (sqr_ge0 _) wide).
apply: le_trans (ler_wpM2r (ler0n _ _) (mean_cost_le k t V_light)) _.
move: (ler0n R (Q ^ k)) (exprn_ge0 k (ltW rho_gt0)) short growth; move: (Q ^ k)%:R (rho ^+ k) (A ^+ k) => N r B.
move=> N_ge0 r_ge0 short growth; have scaled_ge0 := mulr_ge0 (a_ge0 t) N_ge0.
have bounded_part : (a t * B) ^+ 2 * N <= c ^+ 2 * r.
  move: (ler_wpM2l (mulr_ge0 (sqr_ge0 (a t)) N_ge0) growth) (ler_wpM2l r_ge0 (ler_pM scaled_ge0 scaled_ge0 short short)).
  by lra.
by move: (ler_wpM2l (sqr_ge0 K) bounded_part) (ler_wpM2l (mulr_ge0 K_ge0 r_ge0) short); lra.
Qed.
End Costs.

Section Law.
Variables (R : archimedean_field) (n q : nat) (p : proper_run R n q) (bounded_traces : bool) (a : nat -> R).
Variables (f U : history q -> R) (x start : R).
Hypotheses (ok : diminishing a) (f_tame : tame p bounded_traces f) (U_tame : tame p bounded_traces U).
Hypothesis poisson : forall h, possible p h -> next_mean p (fun h => f h + U h) h = x + U h.
Implicit Type h : history q.

Let W h := running_average a f start h - x + a (size h) * U h.
Let noise h := f h + U h - x - U (behead h).
Let ends h := `|U h| + `|U (behead h)|.
Let slip t := a t ^+ 2 + `|a t.+1 - a t|.

(* What the step from time t may add to Huber's function. *)
Let error t h := cost (a t * noise h) + 2%:R * slip t * `|ends h|.

Fact noise_tame : tame p bounded_traces noise.
Proof. exact: tame_sub (tame_sub (tame_add f_tame U_tame) (tame_const _ _ x)) (tame_delayed U_tame). Qed.

Fact slip_ge0 t : 0 <= 2%:R * slip t.
Proof. by rewrite mulr_ge0 ?ler0n // addr_ge0 ?sqr_ge0. Qed.

(* A step shrinks Huber's function of W in mean, but for the error. The tangent's term has mean 0. *)
Lemma huber_drift h : let t := size h in possible p h -> a t <= 1 ->
  next_mean p (fun h => huber (W h)) h <= (1 - a t) * huber (W h) + next_mean p (error t) h.
Proof.
move=> t valid a_le1; have a_ge0 := steps_nonnegative ok t; pose w := (1 - a t) * W h.
have fair : next_mean p noise h = 0.
  by rewrite /next_mean /noise /= 2!departing_sub !departing_const [departing _ _ _]poisson //; lra.
apply: (@le_trans _ _ (next_mean p (fun h' => huber w + 2%:R * clip w * a t * noise h' + error t h') h)); last first.
  by rewrite 2!next_add next_scale next_const fair mulr0 addr0 lerD2r huber_scale //; lra.
apply: next_le => // e _; pose rest := a t ^+ 2 * U h + (a t.+1 - a t) * U (e :: h).
have -> : W (e :: h) = w + a t * noise (e :: h) + rest by rewrite /w /W /noise /rest /= -/t; lra.
have : `|rest| <= slip t * `|ends (e :: h)|.
  apply: le_trans (ler_normD _ _) _;
    rewrite [`|_ * U h|]normrM ger0_norm ?sqr_ge0 // normrM [`|ends _|]ger0_norm ?addr_ge0 //.
  by rewrite [X in _ <= X]mulrDl lerD // ler_wpM2l ?sqr_ge0 ?lerDl ?lerDr.
by move: (huber_lipschitz (w + a t * noise (e :: h)) rest) (huber_smooth w (a t * noise (e :: h))); rewrite /error; lra.
Qed.

(* The part of the error that comes from the steps' squares and changes has a finite sum. *)
Lemma slips_summable : summable (fun t => 2%:R * slip t * expectation p t.+1 (fun h => `|ends h|)).
Proof.
have [K K_ge0 mean] := light_mean (tame_add (tame_size U_tame) (tame_size (tame_delayed U_tame))).1.
apply: (summable_compare (addr_ge0 K_ge0 K_ge0) _ (summable_add (squares_summable ok) (variation_summable ok))).
by apply: eventually_always => t; apply: le_trans (ler_wpM2l (slip_ge0 t) (mean t.+1)) _; rewrite /slip; lra.
Qed.

Lemma mean_error t : expectation p t (fun h => next_mean p (error (size h)) h) =
  mean_cost p a noise succn t + 2%:R * slip t * expectation p t.+1 (fun h => `|ends h|).
Proof. by rewrite -expect_scale -expect_add expect_next; apply: expect_eq => h ->. Qed.

(* By Chung's lemma, Huber's function of W vanishes in mean. *)
Lemma huber_vanishes : vanishes_in_mean p (fun h => huber (W h)).
Proof.
apply: (chung (steps_nonnegative ok) _ (steps_sum_to_infinity ok) slips_summable) => [t|eps eps_gt0].
  by rewrite mulr_ge0 ?slip_ge0 ?expect_ge0.
apply: (eventually_implies (eventually_and (steps_tend_to_zero ok ltr01) (mean_cost_small succn ok noise_tame eps_gt0))).
move=> t [a_le1 costs]; split=> //; apply: le_trans (lerD (lerD (lexx _) costs) (lexx _)).
rewrite -addrA -mean_error expect_next -expect_scale -expect_add.
by apply: expect_le => h now valid; rewrite -now huber_drift ?now.
Qed.

(* So W vanishes in mean; and almost surely, by the maximal inequality, if the costs have a finite sum. *)
Lemma W_vanishes : vanishes_given p (order_1_over_t a \/ bounded_traces) (fun h => `|W h|).
Proof.
split=> [|fast] eps /(small_multiple 1)[d [d_gt0 d_le1]]; rewrite mul1r => d_small.
  apply: (eventually_implies (huber_vanishes (exprn_gt0 2 d_gt0))) => t small.
  have := @expect_le _ _ _ p t _ _ (fun h _ _ => huber_controls (W h) d_gt0 d_le1).
  by rewrite expect_scale expect_add expect_const; nra.
suff /finally_implies : finally p (fun h => huber (W h) < d ^+ 2).
  by apply=> h _; move: (huber_controls (W h) d_gt0 d_le1); nra.
apply: (@robbins_siegmund _ _ _ p _ (fun h => next_mean p (error (size h)) h)) huber_vanishes _ (exprn_gt0 2 d_gt0).
- by move=> h; apply: huber_ge0.
- by move=> h; apply: next_ge0 => h'; rewrite addr_ge0 ?cost_ge0 // mulr_ge0 ?slip_ge0.
- apply: (eventually_implies (steps_tend_to_zero ok ltr01)) => t + h now valid; rewrite -now => /(huber_drift valid).
  by move: (mulr_ge0 (steps_nonnegative ok (size h)) (huber_ge0 (W h))); lra.
by apply: summable_le (summable_add (mean_cost_summable succn ok noise_tame fast) slips_summable) => t; rewrite mean_error.
Qed.

(* So does a U, by which W differs from the error of the average. *)
Lemma shift_vanishes : vanishes_given p (order_1_over_t a \/ bounded_traces) (fun h => `|a (size h) * U h|).
Proof.
have a_ge0 := steps_nonnegative ok; split=> [|fast] eps eps_gt0.
  have [K K_ge0 mean] := light_mean U_tame.1; have [d [d_gt0 _ fits]] := small_multiple K eps_gt0.
  apply: (eventually_implies (steps_tend_to_zero ok d_gt0)) => t short.
  rewrite (@expect_eq _ _ _ p _ _ (fun h => a t * `|U h|)) => [|h -> _]; last by rewrite normrM ger0_norm.
  by rewrite expect_scale; move: (mean t) (a_ge0 t); nra.
suff /finally_implies : finally p (fun h => cost (a (size h) * U h) < cost eps).
  by apply=> h _; apply: contraTT; rewrite -ltNge -leNgt => /ltW large; rewrite cost_le // gtr0_norm.
apply: borel_cantelli (cost_gt0 eps_gt0) => [h|]; first exact: cost_ge0.
by apply: summable_le (mean_cost_summable id ok U_tame fast) => t; apply: expect_le => h ->.
Qed.

(* The average tends to x in mean, and almost surely if the steps are of order 1/t or the traces are bounded. *)
Theorem average_converges :
  vanishes_given p (order_1_over_t a \/ bounded_traces) (fun h => `|running_average a f start h - x|).
Proof.
apply: (vanishes_le (vanishes_add W_vanishes shift_vanishes)) => h _.
by apply: le_trans (ler_normB _ _); rewrite addrK.
Qed.
End Law.
