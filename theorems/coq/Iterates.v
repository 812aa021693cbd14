(* From averages to iterates. Let y := y + a (H y + g), where the running averages of H tend to a stable C, those of g
   tend to 0, and those of a bound N on their sizes tend to something. Then y tends to 0 on the same paths.

   With G and u the averages of H - C and of g, the change of variable w = y - G y - u leaves only noise that is
   multiplied by G or u, which are small. A large N is absorbed by weighting the norm of w with the average of N. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix.
From TDVerify Require Import Compatibility Arithmetic Statements RunStatements Series Steps Norms Paths.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section OneStep.
Variables (R : realFieldType) (k : nat) (C : 'M[R]_k) (norm : 'cV[R]_k -> R) (kappa mu short : R).
Hypothesis contracting : contraction C norm kappa mu short.

(* While G and u are small, the norm of w bounds y. *)
Lemma before_shift (G : 'M[R]_k) (u y : 'cV_k) eta : 2%:R * eta <= 1 -> l1 G <= eta -> l1 u <= eta ->
  l1 y <= 2%:R * norm (y - (G *m y + u)) + 2%:R * eta.
Proof.
move=> half G_small /(l1_affine y G_small); move: (G *m y + u) => shift.
by move: (l1_add (y - shift) shift) (norm_above contracting (y - shift)) (ler_wpM2l (l1_ge0 y) half); rewrite subrK; lra.
Qed.

(* One step contracts the norm of w, but for a term in eta N. Primes mark the values after the step. *)
Lemma shifted_step (H G G' : 'M[R]_k) (g u u' y y' : 'cV_k) s eta N :
  G' = G + s *: (H - C - G) -> u' = u + s *: (g - u) -> y' = y + s *: (H *m y + g) ->
  0 <= s -> s <= short -> 2%:R * eta <= 1 -> l1 G <= eta -> l1 G' <= eta -> l1 u <= eta ->
  1 <= N -> l1 H <= N -> l1 g <= N -> forall v, v = norm (y - (G *m y + u)) ->
  norm (y' - (G' *m y' + u')) <= (1 - mu * s) * v + 2%:R * kappa * (l1 C + 2%:R) * eta * s * N * (v + 1).
Proof.
move=> G_step u_step y_step s_ge0 s_short half G_small G'_small u_small N_ge1 H_le g_le v is_v.
pose shift := G *m y + u; pose move := H *m y + g.
have -> : y' - (G' *m y' + u') = y - shift + s *: (C *m (y - shift)) + s *: (C *m shift + shift - G' *m move).
  rewrite y_step -/move [G' *m (y + _)]mulmxDr -scalemxAr; move: (G' *m move) => X.
  rewrite G_step u_step mulmxDl -scalemxAl !mulmxBl mulmxBr; move: (C *m shift) => Y; rewrite /shift /move.
  by move: (H *m y) (G *m y) (C *m y) => ? ? ?; apply/matrixP => i j; rewrite !mxE; lra.
apply: le_trans (norm_add contracting _ _) (lerD _ _); first by rewrite is_v (norm_contracts contracting).
have [kappa_ge0 _ _ _] := contraction_constants contracting; rewrite l1_scale ger0_norm //.
suff : l1 (C *m shift + shift - G' *m move) <= (l1 C + 2%:R) * (eta * (N * (2%:R * (v + 1)))).
  by move/(ler_wpM2l (mulr_ge0 kappa_ge0 s_ge0)); lra.
have eta_ge0 := le_trans (l1_ge0 G) G_small; have y_ge0 := l1_ge0 y.
have y_le : l1 y + 1 <= 2%:R * (v + 1) by move: (before_shift y half G_small u_small); lra.
have shift_le : l1 shift <= eta * (N * (2%:R * (v + 1))).
  by apply: le_trans (l1_affine y G_small u_small) _; rewrite ler_wpM2l //; nra.
have move_le : l1 (G' *m move) <= eta * (N * (2%:R * (v + 1))).
  apply: le_trans (l1_mul _ _) (ler_pM (l1_ge0 _) (l1_ge0 _) G'_small (le_trans (l1_affine y H_le g_le) _)).
  by rewrite ler_wpM2l // (le_trans ler01).
move: (l1_sub (C *m shift + shift) (G' *m move)) (l1_add (C *m shift) shift) (l1_mul C shift).
by move: (ler_wpM2l (l1_ge0 C) shift_le); lra.
Qed.

(* A is the running average of N, in units that keep it below mu / 4. When v grows by s N, the weight 1 - A falls as much. *)
Lemma absorb (v v' A A' N s eps : R) : 0 <= v -> 0 <= s -> 0 <= eps -> 0 <= N ->
  0 <= A <= mu / 4%:R -> 0 <= A' <= mu / 4%:R -> A' = (1 - s) * A + s * N ->
  v' <= (1 - mu * s + s * N) * v + mu * s * eps ->
  (1 - A') * v' <= (1 - mu / 2%:R * s) * ((1 - A) * v) + mu / 2%:R * s * (eps + eps).
Proof.
have [_ /ltW mu_ge0 mu_le1 _] := contraction_constants contracting.
move=> v_ge0 s_ge0 eps_ge0 N_ge0 /andP[A_ge0 A_le] /andP[A'_ge0 A'_le] averaged step.
have weight_ge0 : 0 <= 1 - A' by lra.
apply: le_trans (ler_wpM2l weight_ge0 step) _; rewrite [X in X <= _]mulrDr; apply: lerD; last first.
  by move: (mulr_ge0 A'_ge0 (mulr_ge0 (mulr_ge0 mu_ge0 s_ge0) eps_ge0)); lra.
rewrite [X in X <= _]mulrA [X in _ <= X]mulrA ler_wpM2r //.
have : A + mu * A' <= mu / 2%:R * (1 + A) + A' * N by nra.
by move/(ler_wpM2l s_ge0); lra.
Qed.
End OneStep.

Section Iterates.
Variables (R : realFieldType) (n q : nat) (p : proper_run R n q) (a : nat -> R) (k : nat).
Variables (H : history q -> 'M[R]_k) (g : history q -> 'cV[R]_k) (N : history q -> R) (C : 'M[R]_k) (L : R).
Variables (norm : 'cV[R]_k -> R) (kappa mu short : R).
Hypotheses (contracting : contraction C norm kappa mu short) (ok : diminishing a).
Hypothesis H_mean : vanishes_almost_surely p (fun h => l1 (running_averages a H 0 h - C)).
Hypothesis g_mean : vanishes_almost_surely p (fun h => l1 (running_averages a g 0 h - 0)).
Hypothesis N_mean : vanishes_almost_surely p (fun h => `|running_average a N 0 h - L|).
Hypothesis N_above : forall h, possible p h -> l1 (H h) + l1 (g h) <= N h.

(* Once the averages are near their limits, (1 - A) (norm w + x) obeys Chung's lemma along each path. *)
Theorem iterates_vanish start : vanishes_almost_surely p (fun h => l1 (iterates a H g start h)).
Proof.
move=> eps /(small_multiple 18%:R)[x [x_gt0 x_le1 x_small]]; set y := iterates a H g start.
have [kappa_ge0 mu_gt0 mu_le1 short_gt0] := contraction_constants contracting.
have [L_low L_high] : - `|L| <= L /\ L <= `|L| by apply/andP; rewrite -ler_norml.
have [unit [unit_gt0 _ unit_small]] := small_multiple (8%:R * (`|L| + 1)) mu_gt0.
pose c := 2%:R * kappa * (l1 C + 2%:R).
have c_ge0 : 0 <= c by rewrite !mulr_ge0 ?addr_ge0 ?l1_ge0 ?ler0n ?ler01.
have [eta [eta_gt0 _ eta_small]] := small_multiple (c + 2%:R * unit) (mulr_gt0 unit_gt0 x_gt0).
have [c_eta half] : c * eta <= unit * x /\ 2%:R * eta <= x by split; nra.
have half1 := le_trans half x_le1; have a_ge0 := steps_nonnegative ok.
pose G h := running_averages a H 0 h - C; pose u := running_averages a g 0.
pose A h := unit * (running_average a N 0 h + (`|L| + 1)); pose v h := norm (y h - (G h *m y h + u h)).
have v_ge0 h : 0 <= v h := le_trans (l1_ge0 _) (norm_above contracting _).
have good : finally p (fun h => [&& l1 (G h) <= eta, l1 (u h) <= eta & 0 <= A h <= mu / 4%:R]).
  apply: (finally_and (H_mean eta_gt0)); apply: finally_and.
    by apply: (finally_implies (g_mean eta_gt0)) => h _; rewrite subr0.
  apply: (finally_implies (N_mean ltr01)) => h _; rewrite ler_norml /A => /andP[low high].
  by apply/andP; split; nra.
suff /(finally_and good)/finally_implies : finally p (fun h => (1 - A h) * (v h + x) <= x + x + (x + x)).
  apply=> h _ /andP[/and4P[G_small u_small _ A_le]].
  by move: (before_shift contracting (y h) half1 G_small u_small) (v_ge0 h); rewrite -/(v h); nra.
have rate := half_positive mu_gt0.
apply: (@finally_contracts _ _ _ p _ (fun t => mu / 2%:R * a t) _ _ good); first exact: addr_gt0.
- by move=> t; rewrite mulr_ge0 // ltW.
- move=> M bound; apply: (eventually_implies (steps_sum_to_infinity ok M ((mu / 2%:R)^-1 * bound))) => t.
  by rewrite ler_pdivrMl // mulr_sumr.
apply: (eventually_implies (eventually_and (steps_tend_to_zero ok short_gt0) (steps_tend_to_zero ok ltr01))).
move=> t [a_short a_le1]; split=> [|e h now /N_above]; first by nra.
pose N' := N (e :: h) + (`|L| + 1); move=> N_le /and3P[G_small u_small A_range] /and3P[G'_small _ A'_range].
have [N'_ge1 H_le g_le] : [/\ 1 <= N', l1 (H (e :: h)) <= N' & l1 (g (e :: h)) <= N'].
  by move: (l1_ge0 (H (e :: h))) (l1_ge0 (g (e :: h))); rewrite /N' => *; split; lra.
have N'_ge0 := le_trans ler01 N'_ge1.
apply: (absorb contracting (addr_ge0 (v_ge0 h) (ltW x_gt0)) (a_ge0 t) (ltW x_gt0) (mulr_ge0 (ltW unit_gt0) N'_ge0)) => //.
  by rewrite /A /N' /= now; lra.
have : v (e :: h) <= (1 - mu * a t) * v h + c * eta * a t * N' * (v h + 1).
  apply: (shifted_step contracting (H := H (e :: h)) (g := g (e :: h)) (G := G h) (u := u h) (y := y h));
    rewrite // -now //.
    by apply/matrixP => i j; rewrite !mxE /=; lra.
  by apply/matrixP => i j; rewrite !mxE /=; lra.
have : c * eta * (v h + 1) <= unit * (v h + x).
  by move: (ler_wpM2r (addr_ge0 (v_ge0 h) ler01) c_eta) (ler_wpM2l (mulr_ge0 (ltW unit_gt0) (v_ge0 h)) x_le1); lra.
by move/(ler_wpM2l (mulr_ge0 (a_ge0 t) N'_ge0)); lra.
Qed.
End Iterates.
