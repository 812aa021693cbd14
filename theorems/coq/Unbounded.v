(* Yu (2010), Proposition 3.1, with probability 1. A run that keeps getting the same chance to pass a bound does pass it. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix.
From TDVerify Require Import Compatibility Arithmetic Statements RunStatements Limits Traces Series Paths Behaviour.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Chances.
Variables (R : archimedean_field) (n q : nat) (p : proper_run R n q) (aim : pred (history q)).
Implicit Type h : history q.

(* The probability, given h, that the aim is still missed t steps later. *)
Fixpoint missed t h : R := if t is u.+1 then next_mean p (missed u) h else (~~ since 0 aim h)%:R.

Lemma expect_missed t u : expectation p t (missed u) = expectation p (u + t) (missed 0).
Proof. by elim: u t => // u IH t; rewrite -[LHS]expect_next IH addnS. Qed.

(* A miss can only become less likely, with one more step taken or one more to come. *)
Lemma missed_falls e h : missed 0 (e :: h) <= missed 0 h.
Proof. by rewrite ler_nat; case: (boolP (since 0 aim h)) => [/(since_next e)-> | _]; rewrite ?leq_b1. Qed.

Lemma missed_sooner t h : missed t.+1 h <= missed t h.
Proof.
elim: t h => [|t IH] h; last by apply: departing_le => e _; apply: IH.
by rewrite -[X in _ <= X](next_const p _ h); apply: departing_le => e _; apply: missed_falls.
Qed.

Lemma missed_now t h : missed t h <= missed 0 h.
Proof. by elim: t => // t; apply/le_trans/missed_sooner. Qed.

Lemma missed_le1 t h : missed t h <= 1.
Proof. by apply: le_trans (missed_now t h) _; rewrite (ler_nat R _ 1) leq_b1. Qed.

(* A path of at most L steps, each of chance at least c, is taken with probability at least c^L. *)
Lemma missed_with_path c L later h : 0 <= c <= 1 -> (forall e, c <= chance p e) ->
  (size later <= L)%N -> possible p (later ++ h) -> aim (later ++ h) -> missed L h <= 1 - c ^+ L.
Proof.
case/andP => c_ge0 c_le1 likely; elim/last_ind: later L h => [L h _ _ hit | later e IH [|L] h]; rewrite ?size_rcons //.
  by apply: le_trans (missed_now L h) _; rewrite /= since_now // subr_ge0 exprn_ile1.
rewrite cat_rcons ltnS => short valid /(IH _ _ short valid) rest; have /andP[starts _] := possible_past valid.
rewrite lerBrDr addrC -lerBrDr -[X in _ <= X - _](departing_const p 1 (current p h))
  -departing_sub /departing (bigD1 e) //=.
rewrite -/missed; apply: ler_wpDr; last by rewrite exprS ler_pM ?exprn_ge0 //; lra.
by apply: sumr_ge0 => e' _; rewrite pmulr_rge0 ?chance_gt0 // subr_ge0 missed_le1.
Qed.

(* Wait for the first good time after N, and then L steps. That multiplies the chance of missing by at most r. *)
Lemma another_chance good L r N delta : 0 <= r -> 0 < delta -> happens_after p N good ->
  (forall h, possible p h -> good h -> missed L h <= r) ->
  exists M, expectation p M (missed 0) <= r * expectation p N (missed 0) + delta.
Proof.
move=> r_ge0 delta_gt0 /(_ _ delta_gt0)[M late rare] tries; exists (L + M)%N.
pose Y h := if since N good h then missed L h else r * missed 0 h.
have fresh h : possible p h -> good h -> missed L h <= r * missed 0 h.
  by move=> valid /(tries _ valid); move: (missed_now L h); rewrite [missed 0 h]/=; case: since; rewrite ?mulr0 ?mulr1.
apply: (@le_trans _ _ (expectation p M Y + delta)).
  apply: le_trans (lerD (lexx _) rare); rewrite -expect_missed -expect_add; apply: expect_le => h _ _; rewrite /Y.
  by case: (since N good h); rewrite ?addr0 // ler_wpDl ?missed_le1 // mulr_ge0 ?ler0n.
rewrite lerD2r; move: M late {rare}; apply: induction_from => [|t late].
  by rewrite -expect_scale; apply: expect_le => h now valid; rewrite /Y -now since_first; case: ifP => // /(fresh _ valid).
apply: le_trans; rewrite expect_next; apply: expect_le => h _ valid; rewrite {2}/Y; case: ifP => was.
  by apply: le_trans (missed_sooner L h); apply: next_le => // e _; rewrite /Y since_next.
rewrite -[X in _ <= X](next_const p _ h); apply: next_le => // e valid';
  apply: le_trans (ler_wpM2l r_ge0 (missed_falls e h)).
by rewrite /Y [since N _ _]/= was orbF; case: ifP => // /andP[_ /(fresh _ valid')].
Qed.

(* If good times recur, and from each a short path reaches the aim, it is reached with probability 1. *)
Theorem keeps_trying good L : infinitely_often p good ->
  (forall h, possible p h -> good h -> exists later, [/\ (size later <= L)%N, possible p (later ++ h) & aim (later
    ++ h)]) ->
  happens_after p 0 aim.
Proof.
move=> often paths delta /half_positive half; have [B B_ge1 unlikely] := finitely_many_bounded (fun e => (chance p e)^-1).
have [c [c_gt0 c_lt1 likely]] : exists c, [/\ 0 < c, c < 1 & forall e, c <= chance p e].
  have positive : 0 < B + 1 by lra.
  exists (B + 1)^-1; rewrite invr_gt0 invf_lt1 //; split=> // [|e]; first by lra.
  by rewrite -[chance p e]invrK lef_pV2 ?posrE ?invr_gt0 ?chance_gt0 //; move: (le_trans (ler_norm _) (unlikely e)); lra.
have chance_gt0 := exprn_gt0 L.+1 c_gt0; have chance_lt1 : c ^+ L.+1 < 1 by rewrite exprn_ilt1 // ltW.
have tries h : possible p h -> good h -> missed L.+1 h <= 1 - c ^+ L.+1.
  by move=> valid /(paths _ valid)[later [/leqW]]; apply: missed_with_path; rewrite // !ltW.
move: (c ^+ L.+1) chance_gt0 chance_lt1 tries => x x_gt0 x_lt1 tries; have r_ge0 : 0 <= 1 - x by lra.
have rounds j : exists M, expectation p M (missed 0) <= (1 - x) ^+ j + delta / 2%:R.
  elim: j => [|j [N /(ler_wpM2l r_ge0) IH]]; first by exists 0%N; rewrite expect_start ler_wpDr ?missed_le1 // ltW.
  by have [M step] := another_chance r_ge0 (mulr_gt0 x_gt0 half) (often N) tries; exists M; rewrite exprS; lra.
have /(powers_small 1)/(_ half)/eventually_once[j tiny] : 0 < 1 - x < 1 by apply/andP; split; lra.
by have [M bound] := rounds j; exists M => //; apply: le_trans bound _; lra.
Qed.
End Chances.

Section Growth.
Variables (R : archimedean_field) (n k : nat) (m : model R n k) (a : edge R n -> R) (c : 'I_n -> R) (s : 'I_n).

(* One number of trips round the cycle passes the bound from every z that keeps away from nu. *)
Lemma far_from_nu cycle radius bound : walk m s cycle s -> 1 < `|gain a cycle| -> 0 < radius ->
  exists2 path, walk m s path s & forall z, radius <= `|z - nu a c cycle| -> bound < `|trace_after a c path z|.
Proof.
move=> closed amplifies radius_gt0.
have [times far] := eventually_once (powers_pass (bound + `|nu a c cycle|) radius_gt0 amplifies).
exists (repeated times cycle) => [|z away]; first exact: walk_repeated.
rewrite -(ltrD2r `|nu a c cycle|); apply: lt_le_trans far (le_trans _ (ler_normB _ _)).
rewrite repeated_amplifies; first by rewrite normrM normrX mulrC ler_wpM2l ?exprn_ge0.
by apply: contraTneq amplifies => ->; rewrite normr1 ltxx.
Qed.

(* Three paths serve for every z. Take one that carries 0 far. If it does not amplify, it carries every small z far.
   If it does, repeat it unless z is near its nu, and there use a path that carries nu far. *)
Lemma unbounded_uniformly bound : unbounded_from m a c s ->
  exists L, forall z, exists path, [/\ walk m s path s, (size path <= L)%N & bound < `|trace_after a c path z|].
Proof.
move=> unbounded; have [cycle [closed _ far]] := unbounded 0 (bound + bound).
have [damps | amplifies] := lerP `|gain a cycle| 1.
  exists (size cycle) => z; have [small | large] := lerP `|z| bound; last by exists [::]; split=> /=.
  exists cycle; split=> //; rewrite trace_affine.
  move: (lerB_dist (trace_after a c cycle 0) (- (gain a cycle * z))) (ler_wpM2r (normr_ge0 z) damps).
  by rewrite opprK normrN normrM [_ + _ * z]addrC; lra.
have [escape [returns _ escapes]] := unbounded (nu a c cycle) (bound + 1).
have [radius [radius_gt0 _ fits]] := small_multiple `|gain a escape| (@ltr01 R).
have [trips repeats passes] := far_from_nu bound closed amplifies radius_gt0.
exists (maxn (size trips) (size escape)) => z; have [/passes | /ltW near] := lerP radius `|z - nu a c cycle|.
  by exists trips; rewrite leq_maxl.
exists escape; split; rewrite ?leq_maxr //.
have := lerB_dist (trace_after a c escape (nu a c cycle)) (trace_after a c escape z).
rewrite [in X in _ <= X]trace_affine [in X in _ <= X](trace_affine a c escape z)
  opprD addrACA subrr addr0 -mulrBr normrM distrC.
by move: (ler_wpM2l (normr_ge0 (gain a escape)) near); lra.
Qed.

Variables (s0 : 'I_n) (z0 : R).
Hypothesis markov : stochastic (behaviour m).
Let p := @ProperRun _ _ _ (Run (behaviour m) s0) markov.
Local Notation Z := (@scalar_trace _ _ _ m a c z0).

(* The trace passes the bound if short walks pass it from times that recur. *)
Lemma passes_by_walks good L bound : infinitely_often p good ->
  (forall h, good h -> exists path, [/\ walk m (current p h) path s, (size path <= L)%N & bound < `|trace_after a c
    path (Z h)|]) ->
  happens_after p 0 (fun h => bound < `|Z h|).
Proof.
move=> often walks; apply: (keeps_trying (L := L) often) => h valid /walks[path [leads + +]].
have [later [continues _ ->]] := walk_continues (edges_numbered m) valid leads; rewrite size_map size_rev => short far.
exists later; split=> //; suff -> : Z (later ++ h) = trace_after a c (map (@edge_at _ _ _ m) (rev later)) (Z h) by [].
by elim: later {continues short far} => //= i later ->; rewrite rev_cons -cats1 map_cat trace_cat.
Qed.

Theorem proposition_3_1 cycle radius : walk m s cycle s -> 1 < `|gain a cycle| -> 0 < radius ->
  infinitely_often p (fun h => (current p h == s) && (radius <= `|Z h - nu a c cycle|)) -> almost_surely_unbounded p Z.
Proof.
move=> closed amplifies radius_gt0 often bound; have [path returns passes] := far_from_nu bound closed amplifies radius_gt0.
by apply: (passes_by_walks (L := size path) often) => h /andP[/eqP-> /passes]; exists path.
Qed.

Theorem unbounded_almost_surely : irreducible m -> unbounded_from m a c s -> almost_surely_unbounded p Z.
Proof.
move=> connected + bound => /(unbounded_uniformly bound)[L uniform].
have [route leads] := @fin_all_exists _ (fun=> seq (edge R n)) _ (connected^~ s).
apply: (@passes_by_walks predT (\max_t size (route t) + L)) => [|h _]; first exact: always_often.
have [path [returns short far]] := uniform (trace_after a c (route (current p h)) (Z h)).
exists (route (current p h) ++ path); rewrite size_cat trace_cat; split=> //; first exact: walk_cat returns.
by rewrite leq_add // (@leq_bigmax _ (fun t => size (route t))).
Qed.
End Growth.
