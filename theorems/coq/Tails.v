(* Light tails. A trace may have no variance, but the part of it above K A^k has a mean that falls geometrically in k,
   at all times. This stands in for a second moment in the law of large numbers. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix.
From TDVerify Require Import Compatibility Arithmetic Statements RunStatements Limits Series Paths.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Excess.
Variable R : realFieldType.
Implicit Types (x level : R).

(* How far the size of x is above the level. *)
Definition excess level x := Num.max (`|x| - level) 0.

Lemma excess_ge0 level x : 0 <= excess level x.
Proof. by rewrite le_max lexx orbT. Qed.

Lemma excess_covers level x : `|x| <= level + excess level x.
Proof. by rewrite -lerBlDl le_max lexx. Qed.

Lemma excess_le level x bound : 0 <= bound -> `|x| <= level + bound -> excess level x <= bound.
Proof. by rewrite ge_max lerBlDl => -> ->. Qed.
End Excess.

Section Tails.
Variables (R : realFieldType) (n q : nat) (p : proper_run R n q).
Implicit Types (h : history q) (f g z : history q -> R).

(* At all times, the mean excess of f over the level K A^k is at most K rho^k. *)
Record light_with (K A rho : R) f : Prop := Light {
  light_constants : [/\ 0 <= K, 1 <= A & 0 < rho < 1];
  light_tails : forall k t, expectation p t (fun h => excess (K * A ^+ k) (f h)) <= K * rho ^+ k }.

Definition light f := exists K A rho, light_with K A rho f.

(* Larger constants will do. *)
Lemma light_weaken K A rho K' A' rho' f :
  light_with K A rho f -> K <= K' -> A <= A' -> rho <= rho' < 1 -> light_with K' A' rho' f.
Proof.
case=> [[K_ge0 A_ge1 /andP[rho_gt0 _]] tails] larger faster /andP[slower below1].
have grows (x y : R) k : 0 <= x -> x <= y -> K * x ^+ k <= K' * y ^+ k.
  by move=> x_ge0 xy; rewrite ler_pM ?exprn_ge0 // lerXn2r ?nnegrE //; lra.
split=> [|k t]; first by split; rewrite ?below1 ?andbT; lra.
apply: le_trans (grows _ _ k (ltW rho_gt0) slower); apply: le_trans (tails k t); apply: expect_le => h _ _.
apply: excess_le (excess_ge0 _ _) _.
by move: (excess_covers (K * A ^+ k) (f h)) (grows A A' k (le_trans ler01 A_ge1) faster); lra.
Qed.

(* A light process has a bounded mean size. *)
Lemma light_mean f : light f -> exists2 bound, 0 <= bound & forall t, expectation p t (fun h => `|f h|) <= bound.
Proof.
case=> K [A [rho [[K_ge0 _ _] /(_ 0%N)]]]; rewrite !expr0 mulr1 => tails; exists (K + K) => [|t]; first exact: addr_ge0.
apply: le_trans (expect_le (fun h _ _ => excess_covers K (f h))) _.
by rewrite expect_add expect_const lerD2l.
Qed.

(* A bounded process is light. *)
Lemma bounded_light f : always_bounded p f -> light f.
Proof.
case=> K below; have K_ge0 : 0 <= K by apply: le_trans (below [::] isT).
exists K, 1, 2%:R^-1; split=> [|k t]; first by split=> //; apply/andP; split; lra.
rewrite -[X in _ <= X](expect_const p t); apply: expect_le => h _ /below small.
have rest_ge0 : 0 <= K * 2%:R^-1 ^+ k by rewrite mulr_ge0 // exprn_ge0 // invr_ge0 ler0n.
by apply: excess_le; rewrite // expr1n; lra.
Qed.

(* The value at time 0 does not matter. *)
Lemma light_from_time_1 K A rho f : [/\ 0 <= K, 1 <= A & 0 < rho < 1] ->
  (forall k t, expectation p t.+1 (fun h => excess (K * A ^+ k) (f h)) <= K * rho ^+ k) -> light f.
Proof.
case=> K_ge0 A_ge1 /[dup] in_range /andP[/ltW rho_ge0 _] tails; have size_ge0 := normr_ge0 (f [::]).
exists (K + `|f [::]|), A, rho; split=> [|k]; first by split=> //; lra.
have power_ge1 := exprn_ege1 k A_ge1; have power_ge0 := exprn_ge0 k rho_ge0.
case=> [|t]; first by rewrite expect_start; apply: excess_le; nra.
apply: le_trans (le_trans (tails k t) _); last by nra.
by apply: expect_le => h _ _; apply: excess_le (excess_ge0 _ _) _; move: (excess_covers (K * A ^+ k) (f h)); nra.
Qed.

(* What is at most a multiple of two light processes is light. *)
Lemma light_bound c f g z : 0 <= c -> light f -> light g ->
  (forall e h, possible p (e :: h) -> `|z (e :: h)| <= c * (`|f (e :: h)| + `|g (e :: h)|)) -> light z.
Proof.
move=> c_ge0 [K1 [A1 [rho1 first]]] [K2 [A2 [rho2 second]]] below.
have [K [A [rho [[[K_ge0 A_ge1 in_range] f_tails] [_ g_tails]]]]] :
    exists K A rho, light_with K A rho f /\ light_with K A rho g.
  have [_ _ /andP[_ below1]] := light_constants first; have [_ _ /andP[_ below1']] := light_constants second.
  exists (Num.max K1 K2), (Num.max A1 A2), (Num.max rho1 rho2).
  by split; [apply: (light_weaken first) | apply: (light_weaken second)]; rewrite le_max lexx ?orbT // gt_max below1.
apply: (@light_from_time_1 (c * (K + K)) A rho) => [|k t]; first by split=> //; nra.
apply: (@le_trans _ _ (expectation p t.+1 (fun h => c * (excess (K * A ^+ k) (f h) + excess (K * A ^+ k) (g h))))).
  apply: expect_le => -[|e h] // _ /below small; apply: excess_le; first by rewrite mulr_ge0 ?addr_ge0 ?excess_ge0.
  have := ler_wpM2l c_ge0 (lerD (excess_covers (K * A ^+ k) (f (e :: h))) (excess_covers (K * A ^+ k) (g (e :: h)))).
  by lra.
by rewrite expect_scale expect_add; move: (ler_wpM2l c_ge0 (lerD (f_tails k t.+1) (g_tails k t.+1))); lra.
Qed.

(* So is a light process read one step late. *)
Lemma light_delayed f : light f -> light (fun h => f (behead h)).
Proof.
case=> K [A [rho [constants tails]]]; apply: (light_from_time_1 constants) => k t.
by rewrite (expect_delayed p t (fun h => excess _ (f h))).
Qed.

(* Gains that fade do so at one rate, with weights of at least 1. *)
Lemma fading_rate gain : fades p gain -> exists u rho, [/\ 0 < rho < 1, forall s, 1 <= u s &
  forall s, departing p (fun e => `|gain e| * u (enters p e)) s <= rho * u s].
Proof.
case=> u /all_and2[u_gt0 falls]; pose after := departing p (fun e => `|gain e| * u (enters p e)).
have [c c_ge1 scale] := finitely_many_bounded (fun s => (u s)^-1).
have [N N_ge1 gaps] := finitely_many_bounded (fun s => u s / (u s - after s)).
have positive : 0 < N + 1 by lra.
exists (fun s => c * u s), (N / (N + 1)); split=> [|s|s].
- by rewrite divr_gt0 ?ltr_pdivrMr //=; lra.
- by rewrite -ler_pdivrMr // mul1r (le_trans (ler_norm _)).
rewrite (@departing_eq _ _ _ _ _ (fun e => c * (`|gain e| * u (enters p e)))) => [|e _]; last exact: mulrCA.
rewrite departing_scale mulrCA ler_wpM2l ?(le_trans ler01) // -/after mulrAC ler_pdivlMr //.
have : after s < u s := falls s.
by move: (le_trans (ler_norm _) (gaps s)) => + lower; rewrite ler_pdivrMr ?subr_gt0 //; lra.
Qed.

(* The weighted excess of the trace over level k + 1 is, in mean, at most rho times that over level k a step earlier,
   plus what the input adds. So induction on time bounds all the levels at once. *)
Theorem light_trace gain input z : fades p gain -> light input ->
  (forall e h, z (e :: h) = gain e * z h + input (e :: h)) -> light z.
Proof.
case/fading_rate => u [rho [/andP[rho_gt0 rho_lt1] u_ge1 falls]] [K0 [A0 [rho0 input_light]]] follows.
have [M M_ge1 gain_le] := finitely_many_bounded gain; have [U U_ge1 u_le] := finitely_many_bounded u.
have [K [A [r [[[K_ge0 A_ge1 /andP[r_gt0 r_lt1]] tails] slower start faster]]]] : exists K A r,
    [/\ light_with K A r input, rho < r, `|z [::]| <= K & M + 1 <= A].
  have [K0_ge0 A0_ge1 /andP[? ?]] := light_constants input_light; have ? := normr_ge0 (z [::]).
  exists (K0 + `|z [::]|), (A0 + M), (rho0 + (1 - rho0) * ((1 + rho) / 2%:R)); split; try nra.
  by apply: (light_weaken input_light); [| | apply/andP; split]; nra.
clear input_light; have u_ge0 s := le_trans ler01 (u_ge1 s).
pose weighted level h := u (current p h) * excess level (z h).
have step k level slack t : 0 <= slack -> (M + 1) * (K * A ^+ k) <= level + slack ->
    expectation p t.+1 (weighted level) <= rho * expectation p t (weighted (K * A ^+ k)) + U * (K * r ^+ k + slack).
  move: (tails k t.+1) (mulr_ge0 K_ge0 (exprn_ge0 k (le_trans ler01 A_ge1))); move: (K * A ^+ k) => old input_tail old_ge0.
  move=> slack_ge0 room; pose carried h := if h is e :: past then excess old (z past) * (`|gain e| * u (enters p e)) else 0.
  apply: (@le_trans _ _ (expectation p t.+1 (fun h => carried h + U * (excess old (input h) + slack)))).
    apply: expect_le => -[|e h] // _ _; rewrite /weighted /= follows.
    have rest_ge0 := addr_ge0 (excess_ge0 old (input (e :: h))) slack_ge0.
    have : excess level (gain e * z h + input (e :: h)) <= `|gain e| * excess old (z h)
      + (excess old (input (e :: h)) + slack).
      apply: excess_le; first by rewrite addr_ge0 // mulr_ge0 ?excess_ge0.
      apply: le_trans (ler_normD _ _) _; rewrite normrM; have := excess_covers old (input (e :: h)).
      by move: (ler_wpM2l (normr_ge0 (gain e)) (excess_covers old (z h))) (ler_wpM2r old_ge0 (gain_le e)); lra.
    move/(ler_wpM2l (u_ge0 (enters p e))).
    by move: (ler_wpM2r rest_ge0 (le_trans (ler_norm _) (u_le (enters p e)))); lra.
  rewrite expect_add expect_scale expect_add expect_const lerD ?ler_wpM2l ?lerD2r ?(le_trans ler01 U_ge1) //.
  rewrite expect_next -expect_scale; apply: expect_le => h _ _.
  by rewrite /next_mean /= departing_scale mulrA mulrC ler_wpM2r ?excess_ge0.
have [L L_ge0 large] : exists2 L, 0 <= L & U * (K + M * K) = L * (r - rho).
  exists (U * (K + M * K) / (r - rho)); last by rewrite divfK // gt_eqF ?subr_gt0.
  by rewrite divr_ge0 ?mulr_ge0 //; nra.
have spare : 0 <= U * (M * K) by rewrite !mulr_ge0 //; lra.
have bound t k : expectation p t (weighted (K * A ^+ k)) <= L * r ^+ k.
  elim: t k => [k | t IH [|k]].
  - apply: le_trans (mulr_ge0 L_ge0 (exprn_ge0 k (ltW r_gt0))); rewrite expect_start mulr_ge0_le0 //.
    by apply: excess_le => //; move: (exprn_ege1 k A_ge1); nra.
  - apply: le_trans (step 0%N _ (M * K) t _ _) _; rewrite ?expr0; [nra | lra |].
    by move: (IH 0%N); rewrite !expr0; nra.
  apply: le_trans (step k _ 0 t _ _) _; rewrite // exprS.
    by move: (ler_wpM2r (mulr_ge0 K_ge0 (exprn_ge0 k (le_trans ler01 A_ge1))) faster); lra.
  have power_ge0 := exprn_ge0 k (ltW r_gt0).
  by move: (ler_wpM2l (ltW rho_gt0) (IH k)) (mulr_ge0 spare power_ge0) (congr1 ( *%R (r ^+ k)) large); lra.
exists (K + L), A, r; split=> [|k t]; first by split; rewrite ?r_gt0 //; lra.
have power_ge1 := exprn_ege1 k A_ge1; have power_ge0 := exprn_ge0 k (ltW r_gt0).
apply: le_trans (le_trans (bound t k) _); last by rewrite ler_wpM2r ?lerDr.
apply: expect_le => h _ _; apply: le_trans (ler_peMl (excess_ge0 _ _) (u_ge1 _)).
apply: excess_le (excess_ge0 _ _) (le_trans (excess_covers (K * A ^+ k) _) _).
by rewrite lerD2r ler_wpM2r ?lerDl // (le_trans ler01).
Qed.

(** * Tame processes: light, and also bounded if the traces are *)

Variable bounded_traces : bool.

Definition tame f := light f /\ (bounded_traces -> always_bounded p f).

Lemma bounded_tame f : always_bounded p f -> tame f.
Proof. by move=> bounded; split=> //; apply: bounded_light. Qed.

(* A process with finitely many values is tame. *)
Lemma tame_finite (I : finType) (x : I -> R) (pick : history q -> I) : tame (fun h => x (pick h)).
Proof. by have [bound _ below] := finitely_many_bounded x; apply: bounded_tame; exists bound. Qed.

Lemma tame_const c : tame (fun=> c).
Proof. by apply: bounded_tame; exists `|c|. Qed.

Lemma tame_bound c f g z : 0 <= c -> tame f -> tame g ->
  (forall e h, possible p (e :: h) -> `|z (e :: h)| <= c * (`|f (e :: h)| + `|g (e :: h)|)) -> tame z.
Proof.
move=> c_ge0 [f_light f_bounded] [g_light g_bounded] below; split=> [|/[dup]/f_bounded[F f_le] /g_bounded[G g_le]].
  exact: light_bound c_ge0 f_light g_light below.
exists (Num.max `|z [::]| (c * (F + G))) => -[|e h] valid; rewrite le_max ?lexx //; apply/orP; right.
by apply: le_trans (below _ _ valid) _; rewrite ler_wpM2l // lerD ?f_le ?g_le.
Qed.

Lemma tame_le c f z : 0 <= c -> tame f -> (forall e h, possible p (e :: h) -> `|z (e :: h)| <= c * `|f (e :: h)|) -> tame z.
Proof.
by move=> c_ge0 f_tame below; apply: (tame_bound c_ge0 f_tame (tame_const 0)) => e h /below; rewrite normr0 addr0.
Qed.

Lemma tame_add f g : tame f -> tame g -> tame (fun h => f h + g h).
Proof. by move=> f_tame g_tame; apply: (tame_bound ler01 f_tame g_tame) => e h _; rewrite mul1r ler_normD. Qed.

Lemma tame_sub f g : tame f -> tame g -> tame (fun h => f h - g h).
Proof. by move=> f_tame g_tame; apply: (tame_bound ler01 f_tame g_tame) => e h _; rewrite mul1r ler_normB. Qed.

Lemma tame_size f : tame f -> tame (fun h => `|f h|).
Proof. by move=> f_tame; apply: (tame_le ler01 f_tame) => e h _; rewrite mul1r normr_id. Qed.

(* A factor that depends on the newest edge keeps a process tame. *)
Lemma tame_scaled (x : 'I_q -> R) f z : tame f -> (forall e h, z (e :: h) = x e * f (e :: h)) -> tame z.
Proof.
move=> f_tame scaled; have [c c_ge1 below] := finitely_many_bounded x.
by apply: (tame_le (le_trans ler01 c_ge1) f_tame) => e h _; rewrite scaled normrM ler_wpM2r.
Qed.

Lemma tame_delayed f : tame f -> tame (fun h => f (behead h)).
Proof.
case=> /light_delayed delayed bounded; split=> // /bounded[bound below].
by exists bound => -[/below | e h /possible_before/below].
Qed.
End Tails.
