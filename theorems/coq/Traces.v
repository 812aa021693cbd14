(* Traces along paths. A path acts on the trace as an affine map, whose slope is its gain. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra ring.
From TDVerify Require Import Compatibility Statements Limits.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Paths.
Variables (R : realFieldType) (n k : nat) (m : model R n k) (a : edge R n -> R) (c : 'I_n -> R).
Implicit Types (path cycle : seq (edge R n)) (s t : 'I_n) (z : R).

Lemma walk_cat s t u path path' : walk m s path t -> walk m t path' u -> walk m s (path ++ path') u.
Proof. by elim: path s => [s /eqP-> // | e rest IH s /= /and3P[-> -> /IH]]. Qed.

Lemma walk_repeated s cycle times : walk m s cycle s -> walk m s (repeated times cycle) s.
Proof. by move=> closed; elim: times => [|times] /=; [rewrite eqxx | apply: walk_cat]. Qed.

Lemma walk_edges s t path : walk m s path t -> {subset path <= edges m}.
Proof. by elim: path s => // e rest IH s /and3P[listed _ /IH later] e' /predU1P[->|/later]. Qed.

Lemma walk_probability s t path :
  (forall e, e \in edges m -> 0 < probability e) -> walk m s path t -> 0 < path_probability path.
Proof.
by move=> positive /walk_edges listed; rewrite /path_probability big_seq prodr_gt0 // => e /listed/positive.
Qed.

Lemma trace_cat path path' z : trace_after a c (path ++ path') z = trace_after a c path' (trace_after a c path z).
Proof. exact: foldl_cat. Qed.

Lemma trace_affine path z : trace_after a c path z = gain a path * z + trace_after a c path 0.
Proof.
rewrite /gain; elim: path z => [|e rest IH] z /=; first by rewrite big_nil mul1r addr0.
by rewrite big_cons IH [in RHS]IH; move: (\prod_(_ <- _) _) (trace_after _ _ _ _) => g offset; ring.
Qed.

Lemma repeated_amplifies cycle times z : gain a cycle != 1 ->
  trace_after a c (repeated times cycle) z - nu a c cycle = gain a cycle ^+ times * (z - nu a c cycle).
Proof.
rewrite -subr_eq0 => not_neutral; elim: times z => [|times IH] z; first by rewrite mul1r.
rewrite [repeated _ _]/= trace_cat IH trace_affine exprSr -mulrA /nu; congr (_ * _).
by move: (gain a cycle) (trace_after _ _ _ _) not_neutral => g offset not_neutral; field.
Qed.

Lemma repeated_drifts cycle times z : gain a cycle = 1 ->
  trace_after a c (repeated times cycle) z - z = trace_after a c cycle 0 *+ times.
Proof.
move=> neutral; apply: (canLR (addrK _)); elim: times z => [|times IH] z; first by rewrite add0r.
by rewrite [repeated _ _]/= trace_cat IH [_ cycle z]trace_affine neutral mul1r mulrSr addrA addrAC.
Qed.

(* With positive factors, what the trace picks up on the way is never lost. *)
Lemma offset_has_sign sign path :
  all (fun e => 0 < a e) path -> all (fun e => 0 <= sign * c (destination e)) path ->
  forall z, 0 <= sign * z -> (0 < sign * z) || has (fun e => 0 < sign * c (destination e)) path ->
  0 < sign * trace_after a c path z.
Proof.
elim: path => [_ _ z _ | e rest IH /andP[a_gt0 factors] /andP[c_ge0 signs] z z_ge0] /=; first by rewrite orbF.
have carried_ge0 : 0 <= a e * (sign * z) by rewrite pmulr_rge0.
move=> somewhere; apply: IH; rewrite // mulrDr mulrCA ?addr_ge0 //.
case/or3P: somewhere => [z_gt0 | c_gt0 | ->]; last exact: orbT.
  by rewrite ltr_pwDl // mulr_gt0.
by rewrite ltr_pwDr.
Qed.

Theorem intervals_bound_excess centre radius s path t z excess :
  invariant_intervals m a c centre radius -> walk m s path t -> `|z - centre s| <= radius s + excess ->
  `|trace_after a c path z - centre t| <= radius t + `|gain a path| * excess.
Proof.
move=> invariant; rewrite /gain; elim: path s z excess => [|e rest IH] s z excess /=.
  by move/eqP->; rewrite big_nil normr1 mul1r.
case/and3P => listed /eqP<- continues near; rewrite big_cons normrM -mulrA mulrCA; apply: IH continues _.
apply: le_trans (lerD (invariant e listed) (lexx _)); rewrite -[X in _ <= X]addrA -mulrDr.
have -> : a e * z + c (destination e) - centre (destination e) =
    a e * centre (source e) + c (destination e) - centre (destination e) + a e * (z - centre (source e)) by ring.
by apply: le_trans (ler_normD _ _) _; rewrite lerD2l normrM ler_wpM2l.
Qed.

Theorem intervals_bound_trace centre radius s path t z :
  invariant_intervals m a c centre radius -> walk m s path t ->
  `|z - centre s| <= radius s -> `|trace_after a c path z - centre t| <= radius t.
Proof.
move=> invariant leads; have := @intervals_bound_excess _ _ _ _ _ z 0 invariant leads.
by rewrite mulr0 !addr0.
Qed.
End Paths.

Section Growth.
Variables (R : archimedean_field) (n k : nat) (m : model R n k) (a : edge R n -> R) (c : 'I_n -> R).
Variables (s : 'I_n) (cycle : seq (edge R n)).
Hypotheses (positive : forall e, e \in edges m -> 0 < probability e) (closed : walk m s cycle s).

Lemma receding_blows_up z anchor :
  (forall bound, exists enough, forall times, (enough <= times)%N ->
    bound < `|trace_after a c (repeated times cycle) z - anchor|) -> blows_up m a c s cycle z.
Proof.
move=> recedes bound; have [enough passes] := recedes (bound + `|anchor|).
exists enough => times /passes far; have leads := walk_repeated times closed.
split=> //; first exact: walk_probability leads.
by rewrite -(ltrD2r `|anchor|); apply: lt_le_trans far (ler_normB _ _).
Qed.

Lemma amplifying_blows_up z : 1 < `|gain a cycle| -> z != nu a c cycle -> blows_up m a c s cycle z.
Proof.
move=> amplifies; rewrite -subr_eq0 -normr_gt0 => off_nu; apply: (@receding_blows_up _ (nu a c cycle)) => bound.
have not_neutral : gain a cycle != 1 by apply: contraTneq amplifies => ->; rewrite normr1 ltxx.
have [enough passes] := powers_pass bound off_nu amplifies.
by exists enough => times /passes; rewrite repeated_amplifies // normrM normrX mulrC.
Qed.

Lemma drifting_blows_up z : gain a cycle = 1 -> trace_after a c cycle 0 != 0 -> blows_up m a c s cycle z.
Proof.
move=> neutral; rewrite -normr_gt0 => drifts; apply: (@receding_blows_up _ z) => bound.
have [enough passes] := multiples_pass bound drifts.
by exists enough => times /passes; rewrite repeated_drifts // normrMn.
Qed.

Theorem drifting_cycle_unbounded : gain a cycle = 1 -> trace_after a c cycle 0 != 0 -> unbounded_from m a c s.
Proof.
move=> neutral drifts z bound; have [times passes] := drifting_blows_up z neutral drifts bound.
by exists (repeated times cycle); apply: passes.
Qed.

Theorem escaping_cycle_unbounded escape : 1 < `|gain a cycle| ->
  walk m s escape s -> trace_after a c escape (nu a c cycle) != nu a c cycle -> unbounded_from m a c s.
Proof.
move=> amplifies returns escapes z bound.
have [detour detour_closed off_nu] : exists2 detour, walk m s detour s & trace_after a c detour z != nu a c cycle.
  by have [->|] := eqVneq z (nu a c cycle); [exists escape | exists [::] => /=].
have [times /(_ times (leqnn _))[leads _ passes]] := amplifying_blows_up amplifies off_nu bound.
have whole := walk_cat detour_closed leads.
by exists (detour ++ repeated times cycle); rewrite trace_cat; split=> //; apply: walk_probability whole.
Qed.
End Growth.

Theorem amplifying_cycle (R : archimedean_field) n k (m : model R n k) s cycle j sign :
  let a := eligibility_factor m in let c := feature m j in
  well_formed m -> walk m s cycle s -> 1 < gain a cycle ->
  all (fun e => 0 <= sign * c (destination e)) cycle -> has (fun e => 0 < sign * c (destination e)) cycle ->
  sign * nu a c cycle < 0 /\ forall z, z != nu a c cycle -> blows_up m a c s cycle z.
Proof.
move=> a c formed closed amplifies one_sign somewhere; split=> [|z]; last first.
  by apply: (amplifying_blows_up (probability_positive formed) closed); rewrite ltr_normr amplifies.
have factors_gt0 : all (fun e => 0 < a e) cycle.
  apply/allP => e on_cycle; have listed := walk_edges closed on_cycle; rewrite lt_def; apply/andP; split.
    by apply: contraTneq amplifies => zero; rewrite /gain (big_rem e) //= zero mul0r ltr10.
  have /andP[lambda_ge0 _] := lambda_in_range formed (destination e).
  have /andP[discount_ge0 _] := discount_in_range formed listed.
  by rewrite !mulr_ge0 ?(ratio_nonnegative formed).
rewrite /nu mulrA mulrN mulNr oppr_lt0 divr_gt0 ?subr_gt0 //.
by apply: offset_has_sign; rewrite ?mulr0 ?somewhere ?orbT.
Qed.
