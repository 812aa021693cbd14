(* Yu (2010), Theorems 3.1 and 3.3, for any Lipschitz function f of the trace.

   The mean of f after T steps depends on the present trace by at most K rho^T times its size. Take that dependence
   from f. What is left solves Poisson's equation, so its average tends to the truncated mean; and the average of
   what was taken is at most K rho^T times that of a linear process. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra.
From TDVerify Require Import Compatibility Arithmetic Statements RunStatements Series Norms Paths Tails Averages.
From TDVerify Require Import Poisson Processes Behaviour Emphatic.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Lipschitz.
Variables (R : archimedean_field) (n k : nat) (m : model R n k) (d : 'I_n -> R) (f : edge R n -> 'cV[R]_k -> R).
Hypotheses (sampled : sampled_under m d) (f_lipschitz : lipschitz m f).
Local Notation after := (mean_after m f).

Section FromAState.
Variable s0 : 'I_n.
Local Notation p := (behaviour_run s0 sampled).
Let stepped i (z : 'cV[R]_k) := eligibility_factor m (edge_at i) *: z + phi m (enters p i).

Lemma after_step T s z :
  after T s z = departing p (fun i => if T is U.+1 then after U (enters p i) (stepped i z) else f (edge_at i) z) s.
Proof. by case: T => [|T]; rewrite /= (sum_over_edges (edges_numbered m)). Qed.

(* The mean of f after T steps depends on the present trace by at most K rho^T times its size. *)
Lemma trace_forgotten : exists K rho, [/\ 0 <= K, 0 < rho < 1 &
  forall T s z, `|after T s z - after T s 0| <= K * rho ^+ T * l1 z].
Proof.
have [_ _ _ /(@fading_rate _ _ _ p)[u [rho [in_range u_ge1 falls]]]] := sampled; have /andP[/ltW rho_ge0 _] := in_range.
have [L close] := f_lipschitz; have scale_ge0 T z :
  0 <= `|L| * rho ^+ T * l1 (z : 'cV_k) by rewrite !mulr_ge0 ?exprn_ge0 ?l1_ge0.
have weighted T s z z' : `|after T s z - after T s z'| <= `|L| * rho ^+ T * l1 (z - z') * u s.
  elim: T s z z' => [|T IH] s z z'; rewrite 2!after_step -departing_sub; apply: le_trans (departing_size _ _ _) _.
    rewrite -[X in _ <= X](departing_const p _ s); apply: departing_le => i _.
    apply: le_trans (close _ (numbered_is_edge (edges_numbered m) i) z z')
      (le_trans _ (ler_peMr (scale_ge0 _ _) (u_ge1 s))).
    by rewrite mulr1 ler_wpM2r ?l1_ge0 ?ler_norm.
  apply: le_trans (le_trans (ler_wpM2l (scale_ge0 T (z - z')) (falls s)) _); last by rewrite exprS; lra.
  rewrite -departing_scale; apply: departing_le => i _; apply: le_trans (IH _ _ _) _.
  by rewrite /stepped opprD addrACA subrr addr0 -scalerBr l1_scale; lra.
have [U U_ge1 u_le] := finitely_many_bounded u; exists (`|L| * U), rho; split=> // [|T s z].
  by rewrite mulr_ge0 // (le_trans ler01).
apply: le_trans (weighted _ _ _ _) _; rewrite subr0.
by move: (ler_wpM2l (scale_ge0 T z) (le_trans (ler_norm _) (u_le s))); lra.
Qed.

(* So successive truncated means differ by a geometric sequence. *)
Lemma truncated_means_close : exists K rho, [/\ 0 <= K, 0 < rho < 1 &
  forall T, `|truncated_mean m f d T.+1 - truncated_mean m f d T| <= K * rho ^+ T].
Proof.
have [K [rho [K_ge0 in_range forgets]]] := trace_forgotten; have /andP[/ltW rho_ge0 _] := in_range.
have [B B_ge1 phi_le] := finitely_many_bounded (fun s => l1 (phi m s)); have balance := behaviour_equilibrium s0 sampled.
exists (K * B), rho; split=> // [|T]; first by rewrite mulr_ge0 // (le_trans ler01).
rewrite /truncated_mean -(stationary_step balance (fun s => after T s 0)) -sumrB -[X in _ <= X]mul1r -balance.1 mulr_suml.
apply: le_trans (ler_norm_sum _ _ _) (ler_sum _ _) => s _; have d_gt0 := sampled_positive sampled s.
rewrite -mulrBr normrM gtr0_norm // ler_pM2l // after_step -departing_sub -[X in _ <= X](departing_const p _ s).
apply: le_trans (departing_size _ _ _) (departing_le _) => i _; apply: le_trans (forgets _ _ _) _.
by rewrite /stepped scaler0 add0r [X in _ <= X]mulrAC ler_wpM2l ?mulr_ge0 ?exprn_ge0 // (le_trans (ler_norm _)).
Qed.

Variables (a : nat -> R) (z0 : 'cV[R]_k) (G0 : R).
Hypotheses (ok : diminishing a) (a_le1 : forall t, a t <= 1).
Local Notation Z := (@td_trace _ _ _ m z0).
Local Notation tame := (tame p false).

Lemma Z_weighted : weighted_by s0 false sampled Z d.
Proof. exact: td_weighted. Qed.

(* A Lipschitz function of the trace is tame. *)
Lemma tame_in_trace (I : finType) (g : I -> 'cV[R]_k -> R) (pick : history _ -> I) (before : history _ -> history _) L :
  (forall i z, `|g i z - g i 0| <= L * l1 z) -> tame (fun h => l1 (Z (before h))) ->
    tame (fun h => g (pick h) (Z (before h))).
Proof.
move=> close size_tame; apply: (tame_bound (c := 1 + `|L|) _ size_tame (tame_finite _ _ (g^~ 0) pick)) => [|e h _].
  by rewrite addr_ge0 ?ler01.
move: (pick _) (Z _) => i z; rewrite [`|l1 z|]ger0_norm ?l1_ge0 //.
by move: (le_trans (lerB_dist _ _) (close i z)) (l1_ge0 z) (normr_ge0 (g i 0)) (ler_norm L) (normr_ge0 L); nra.
Qed.

Lemma size_of_trace_tame : tame (fun h => l1 (Z h)).
Proof.
have [N [mean [/linear_tame N_tame below]]] : dominated p d false (fun h => \sum_j `|Z h j 0|).
  apply: dominated_sum => j; have [mean /linear_dominated entry _] := Z_weighted j.
  by apply: (dominated_add entry entry) => h; rewrite normr_id lerDl.
by apply: (tame_le ler01 N_tame) => e h /below; rewrite mul1r l1_column => /le_trans; apply; apply: ler_norm.
Qed.

(* What the trace before the newest edge contributes to the mean of f, T steps later. *)
Let lasting T h := after T (current p h) (Z h) - after T (current p h) 0.
Let truncated T h := observed f Z h - lasting T (behead h).

(* Poisson's equation for what is left is solved by the sum of the first T means, plus a function of the state. *)
Lemma truncated_converges T :
  vanishes_with p a (fun h => `|running_average a (truncated T) G0 h - truncated_mean m f d T|).
Proof.
have [K [rho [_ _ forgets]]] := trace_forgotten.
have after_tame i : tame (fun h => after i (current p h) (Z h)) := tame_in_trace (current p) (forgets i) size_of_trace_tame.
have [v solves] := poisson_on_states (behaviour_communicating s0 sampled) (behaviour_equilibrium s0 sampled)
  (fun s => after T s 0).
pose U h := \sum_(0 <= i < T) after i (current p h) (Z h) + v (current p h).
apply: (@vanishes_weaken _ _ _ p (order_1_over_t a \/ false)); first by left.
apply: (average_converges (U := U) G0 ok) => [||h _].
- apply: tame_sub (tame_delayed (tame_sub (after_tame T) (tame_finite _ _ (fun s => after T s 0) (current p)))).
  have [L close] := f_lipschitz; pose g (i : option 'I_(size (edges m))) z := if i is Some i then f (edge_at i) z else 0.
  have [[i|] z|g_light _] := @tame_in_trace _ g ohead behead `|L| _ (tame_delayed size_of_trace_tame).
  + apply: le_trans (close _ (numbered_is_edge (edges_numbered m) i) z 0) _.
    by rewrite subr0 ler_wpM2r ?l1_ge0 ?ler_norm.
  + by rewrite subrr normr0 mulr_ge0 ?l1_ge0.
  by apply: (@tame_le _ _ _ p _ 1 (fun h => g (ohead h) (Z (behead h)))) => // e h _; rewrite mul1r.
- apply: tame_add (tame_finite _ _ v (current p)); elim: (index_iota 0 T) => [|i l IH].
    by apply: bounded_tame; exists 0 => h _; rewrite big_nil normr0.
  by apply: (tame_le ler01 (tame_add (after_tame i) IH)) => e h _; rewrite big_cons mul1r.
rewrite /next_mean /truncated /U /lasting; cbn [observed behead]; move: (current p h) => s.
have moves i : Z (i :: h) = stepped i (Z h) by rewrite /stepped /td_trace /= scale1r.
rewrite departing_add departing_sub departing_const departing_add -(after_step 0).
have -> : departing p (fun i => \sum_(0 <= j < T) after j (current p (i :: h)) (Z (i :: h))) s =
  \sum_(0 <= j < T) after j.+1 s (Z h).
  rewrite /departing; under eq_bigr do rewrite mulr_sumr moves.
  by rewrite exchange_big; apply: eq_bigr => j _; rewrite after_step.
have : \sum_(0 <= j < T) after j s (Z h) + after T s (Z h) = after 0 s (Z h) + \sum_(0 <= j < T) after j.+1 s (Z h).
  by rewrite -big_nat_recr // big_nat_recl.
by move: (solves s); rewrite -/(truncated_mean m f d T); move: after => later; lra.
Qed.

(* Choose T so that both what was taken and the error of the truncated mean are small. *)
Theorem lipschitz_average_converges limit : tends_to_zero (fun T => `|truncated_mean m f d T - limit|) ->
  vanishes_with p a (fun h => `|running_average a (observed f Z) G0 h - limit|).
Proof.
move=> limits; apply: vanishes_nearly => eps /half_positive half; have [K [rho [K_ge0 in_range forgets]]] :=
  trace_forgotten.
have [N [L [N_linear N_above]]] := l1_dominated (sample_mean (fun=> 1%:M) Z_weighted).
have [T [[tiny small] near]] := eventually_once (eventually_and
  (eventually_and (powers_small (K * `|L|) in_range half) (powers_small K in_range ltr01)) (limits _ half)).
have scale_ge0 : 0 <= K * rho ^+ T by case/andP: in_range => /ltW ? _; rewrite mulr_ge0 ?exprn_ge0.
have N_near := linear_average (behaviour_communicating s0 sampled) (behaviour_equilibrium s0 sampled) ok 0 N_linear.
eexists; first exact: vanishes_add (truncated_converges T) (vanishes_weaken (@or_introl _ _) N_near).
have close h : possible p h ->
    `|running_average a (observed f Z) G0 h - running_average a (truncated T)
      G0 h| <= K * rho ^+ T * running_average a N 0 h.
  elim: h => [_ | e h IH /[dup]/N_above + /possible_before/IH]; first by rewrite /= subrr normr0 mulr0.
  rewrite [sample _ _ _]/= mulmx1 => /(ler_wpM2l scale_ge0)/(le_trans (forgets T (current p h) (Z h))).
  cbn [running_average]; rewrite opprD addrACA -!mulrBr [truncated T (e :: h)]/truncated subKr -/(lasting T h).
  have a_ge0 := steps_nonnegative ok (size h); have rest_ge0 : 0 <= 1 - a (size h) by rewrite subr_ge0.
  move=> /(ler_wpM2l a_ge0) now /(ler_wpM2l rest_ge0) before; apply: le_trans (ler_normD _ _) _.
  by rewrite !normrM (ger0_norm a_ge0) (ger0_norm rest_ge0) [behead _]/=; lra.
move=> h /close; cbv beta; move: (running_average a (observed f Z) G0 h) (running_average a (truncated T) G0 h) => G G'.
move: (running_average a N 0 h) (truncated_mean m f d T) near => A x near {N_near close}.
move: (ler_distD G' G limit) (ler_distD x G' limit) (ler_wpM2l scale_ge0 (lerD (ler_norm (A - L)) (ler_norm L))).
by move: (ler_wpM2r (normr_ge0 (A - L)) small); lra.
Qed.
End FromAState.

Theorem truncated_means_cauchy : cauchy (truncated_mean m f d).
Proof.
have [s0 _ | none] := pickP (@predT 'I_n); last first.
  by have [_ _ [_ /eqP + _] _] := sampled; rewrite big_pred0 // eq_sym oner_eq0.
have [K [rho [K_ge0 in_range close]]] := truncated_means_close s0.
move=> eps /(geometric_summable K_ge0 in_range)/eventually_implies; apply=> N tail M late.
by rewrite -telescope_sumr //; apply: le_trans (ler_norm_sum _ _ _) (le_trans (ler_sum _ _) (tail M)).
Qed.
End Lipschitz.
