(* Every increment of a well-typed rule lies in the space W of Rules.v, on every possible history. So if the rule is
   stable on W, it converges. The proof follows the computation of W: a value is 0 on the edges that are not live,
   and on the others it is a combination of the vectors that it is built from. *)

From Bignums Require Import BigQ.
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra.
From TDVerify Require Import Compatibility Statements RunStatements Problems Rules RuleRuns Numbers Stability Paths.
From TDVerify Require Import Convergence RuleMeans.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Lemma mem_distinct (T : eqType) (key : T -> BinNums.N) items : injective key -> distinct key items =i items.
Proof.
move=> one_to_one; rewrite /distinct; set keep := (X in foldr X).
suff -> : foldr keep [::] items = [seq (key x, x) | x <- undup items] by rewrite -map_comp map_id; apply: mem_undup.
elim: items => //= x items ->; rewrite /keep has_map (@eq_has _ _ (pred1 x)) ?has_pred1 ?mem_undup => [|y]; first by case: ifP.
by apply/BinNat.N.eqb_spec/eqP => [/one_to_one | ->].
Qed.

Lemma name_key_injective : injective name_key.
Proof.
move=> [a s] [b t] /Nnat.Nat2N.inj /= same; move: (congr1 odd same) (congr1 half same).
by rewrite 2!oddD 2!odd_double 2!addbF 2!oddb 2!half_bit_double => -> ->.
Qed.

Section Lists.
Implicit Types x y : seq bool.

Lemma nth_both x y e : nth false (both x y) e = nth false x e && nth false y e.
Proof. by elim: x y e => [|a x IH] [|b y] [|e] //=; rewrite ?andbF ?IH. Qed.

Lemma size_both x y : size (both x y) = minn (size x) (size y).
Proof. by rewrite size_map size_zip. Qed.

Lemma nth_either x y e : size x = size y -> nth false (either x y) e = nth false x e || nth false y e.
Proof. by elim: x y e => [|a x IH] [|b y] [|e] //= [/IH]. Qed.

Lemma size_either x y : size x = size y -> size (either x y) = size x.
Proof. by rewrite size_map size_zip => <-; rewrite minnn. Qed.

Lemma either_grows x y : size x = size y -> (count id x + (either x y != x) <= count id (either x y))%N.
Proof.
elim: x y => [|a x IH] [|b y] //= [/IH]; rewrite -/(either x y) eqseq_cons.
by case: a b (either x y == x) => [] [] [] //=; rewrite ?addn0 ?addn1 // => /ltnW.
Qed.

(* Each round that changes something makes one more edge live, so the rounds end at a fixed point. *)
Lemma saturate_closed (more : seq bool -> seq bool) q rounds x : (forall y, size y = q -> size (more y) = q) ->
  size x = q -> (q <= count id x + rounds)%N -> let final := saturate rounds (fun y => either y (more y)) x in
  size final = q /\ forall e, nth false x e || nth false (more final) e -> nth false final e.
Proof.
move=> keeps; elim: rounds x => [|rounds IH] x sized enough /=; have same : size x = size (more x) by rewrite keeps.
  split=> // e /orP[] //; have [inside _ | beyond] := ltnP e (size x); last by rewrite nth_default -?same.
  by apply: (all_nthP _ (_ : all id x)) inside; rewrite all_count eqn_leq count_size sized -[count _ _]addn0.
have := either_grows same; case: eqP => [fixed _ | _ grows]; first by split=> // e; rewrite -nth_either // fixed.
have [||-> closed] := IH (either x (more x)); first by rewrite size_either.
  by apply: leq_trans enough _; rewrite -add1n addnA leq_add2r.
by split=> // e /orP[] holds; apply: closed; rewrite ?nth_either // holds ?orbT.
Qed.

Lemma mem_map_mask (T : Type) (S : eqType) (f : T -> S) default x items e :
  (e < size items)%N -> nth false x e -> f (nth default items e) \in map f (mask x items).
Proof.
elim: items x e => // item items IH [|a x] [|e] //= inside; first by move->; apply: mem_head.
by move/(IH _ _ inside) => later; case: a; rewrite //= inE later orbT.
Qed.

Lemma nth_has_id x e : nth false x e -> has id x.
Proof. by elim: x e => [|a x IH] [|e] //= => [-> | /IH->]; rewrite ?orbT. Qed.
End Lists.

Section Reach.
Variables (R : realFieldType) (p : problem) (s0 : 'I_(state_count p)).
Hypothesis sampled : problem_weighting p = Stationary.
Local Notation k := (feature_count p).
Local Notation q := (size (steps p)).
Local Notation possible := (possible (Run (step_chain R p) s0)).
Local Notation nowhere := (Reach [::] [::]).
Local Notation neither := (Kind false false).

Lemma number_is_zero x : is_zero x -> number R x = 0.
Proof. by rewrite -(number0 R) => /BigQ.eqb_eq/(rational_same R). Qed.

Lemma nth_on_steps (test : step -> bool) (e : 'I_q) : nth false (map test (steps p)) e = test (step_at p e).
Proof. exact: nth_map. Qed.

(* A coefficient is 0 off its support. *)
Lemma off_support c (e : 'I_q) h : ~~ nth false (support p c) e -> coefficient_now R c (e :: h) = 0.
Proof. by rewrite nth_on_steps negbK => /number_is_zero. Qed.

Lemma numbered_at s : numbered p s = position p s :> nat.
Proof. exact: val_insubd. Qed.

(* On this history f is 0, unless its newest edge is chosen. *)
Definition dead_off chosen (f : history q -> 'rV[R]_k) (h : history q) :=
  if h is e :: _ then ~~ nth false chosen e -> f h = 0 else True.

(* The past is 0 on an edge that follows none of the chosen edges. *)
Lemma not_following past chosen f e h : (possible h -> dead_off chosen f h) ->
  possible (e :: h) -> ~~ nth false (following p past chosen) e -> coefficient_now R past h *: f h = 0.
Proof.
case: h => [|e' h] dead /andP[/eqP joined valid]; first by rewrite scale0r.
rewrite nth_on_steps (mem_distinct _ Nnat.Nat2N.inj) -numbered_at [numbered _ _]joined numbered_at.
move/(contra (@mem_map_mask _ _ (fun e => position p (to e)) _ _ _ _ (ltn_ord e'))); rewrite nth_both negb_and.
by case/orP => [/(dead valid)-> | /off_support->]; rewrite ?scaler0 ?scale0r.
Qed.

Definition named_entries (name : bool * nat) :=
  if name.1 then expected_features_at p name.2 else state_features (state_at p name.2).
Definition row_of l (entries : seq bigQ) : 'rV[R]_l := matrix_of R 1 l [:: entries].

(* The rows of Z span each of the named vectors. *)
Definition spans z (Z : 'M[R]_(z, k)) (names : seq (bool * nat)) :=
  forall name, name \in names -> (name.2 < state_count p)%N -> (row_of k (named_entries name) <= Z)%MS.

(* On a chosen edge, the vector is one of those named. *)
Lemma vector_named z (Z : 'M_(z, k)) v chosen (e : 'I_q) h : (if v is Ones then false else true) ->
  spans Z (named p v chosen) -> nth false chosen e -> (vector_now R v (e :: h) <= Z)%MS.
Proof.
have -> : vector_now R v (e :: h) = row_of k (vector_on p v (step_at p e)).
  by apply/rowP => j; rewrite !mxE; erewrite nth_map => //; reflexivity.
have inside s : (position p s < state_count p)%N by rewrite -numbered_at.
by case: v => // _ spanned /(mem_map_mask _ _ (ltn_ord e)) listed; apply: (spanned _ (listed _ _ _) (inside _)).
Qed.

Lemma vector_ones (e : 'I_q) h : vector_now R Ones (e :: h) = const_mx 1.
Proof. by apply/rowP => j; rewrite !mxE (nth_map (step_at p e)) //= nth_nseq ltn_ord number1. Qed.

(* What the reach and the kind of a process say about its values. *)
Record describes reach kind (f : history q -> 'rV[R]_k) : Prop := Describes {
  live_size : is_scalar kind || is_vector kind -> size (live reach) = q;
  dead_is_zero : forall e h, possible (e :: h) -> ~~ nth false (live reach) e -> f (e :: h) = 0;
  scalar_value : is_scalar kind -> forall h, exists c, f h = c *: const_mx 1;
  vector_value : is_vector kind -> forall z (Z : 'M_(z, k)) h, spans Z (built_from reach) -> possible h -> (f h <= Z)%MS }.

Definition all_described reaches kinds values :=
  forall m, describes (nth nowhere reaches m) (nth neither kinds m) (nth (fun=> 0) values m).

(* Reading a process on the previous edge moves its live edges on by one. *)
Lemma previous_described past reach kind f : describes reach kind f ->
  describes (Reach (following p past (live reach)) (built_from reach)) kind
    (fun h => coefficient_now R past (behead h) *: f (behead h)).
Proof.
case=> _ dead scalar vector; split=> [_ | e h | /scalar + h | /vector inside z Z h spanned valid].
- by rewrite size_map.
- by apply: not_following; case: h => // e' h; apply: dead.
- by case/(_ (behead h)) => c ->; rewrite scalerA; eexists.
by rewrite scalemx_sub // inside //; case: h valid => // e h /andP[].
Qed.

(* The reach of a term describes it, if those of the earlier traces do. *)
Lemma term_described reaches kinds values t :
  all_described reaches kinds values -> describes (term_reach p reaches t) (term_kind kinds t) (term_value values t).
Proof.
move=> earlier; have now : describes (Reach (weighted_edges p) [::]) (Kind true false) (fun=> const_mx 1).
  split=> // [_ | e h _ | _ h]; [by rewrite size_map | by rewrite nth_on_steps sampled | by exists 1; rewrite scale1r].
rewrite /term_reach /term_kind /term_value; set reach := match term_memory t with Now => Reach _ _ | _ => _ end.
set kind := match term_memory t with Now => Kind _ _ | _ => _ end.
have : describes reach kind (remembered_value values (term_memory t)).
  rewrite /reach /kind; case: (term_memory t) => [|past|past m|m]; [exact: now | | | exact: earlier].
    exact: (previous_described past now).
  exact: (previous_described past (earlier m)).
move: reach kind (remembered_value _ _) => reach kind f [sized dead scalar vector]; set chosen := both _ _.
have by_ones (A : 'rV[R]_k) : entrywise A (const_mx 1) = A by apply/rowP => j; rewrite !mxE mulr1.
have by_scalar c (A : 'rV[R]_k) : entrywise (c *: const_mx 1) A = c *: A by apply/rowP => j; rewrite !mxE mulr1.
have zero e h v : possible (e :: h) -> ~~ nth false chosen e ->
  coefficient_now R (term_factor t) (e :: h) *: entrywise (f (e :: h)) v = 0.
  move=> valid; rewrite nth_both negb_and => /orP[/off_support-> | /(dead _ _ valid)->]; first exact: scale0r.
  by rewrite -(scale0r (const_mx 1)) by_scalar !scale0r scaler0.
split=> [typed | e h | | typed z Z [|e h] spanned valid]; [| exact: zero | | by rewrite scale0r sub0mx |].
- by rewrite size_both size_map sized ?minnn //; case: (term_vector t) typed => //= ->.
- case: (term_vector t) => // /scalar + [|e h]; first by exists 0; rewrite !scale0r.
  by case/(_ (e :: h)) => c ->; rewrite vector_ones by_ones scalerA; eexists.
have [is_live | /(zero _ _ _ valid)->] := boolP (nth false chosen e); last exact: sub0mx.
move: spanned; rewrite [built_from _]/= (nth_has_id is_live) => spanned; apply: scalemx_sub.
have named_spanned : spans Z (named p (term_vector t) chosen) by move=> name listed; apply: spanned; rewrite mem_cat listed.
case: (term_vector t) typed spanned named_spanned => [/vector inside spanned _ |||];
  first by rewrite vector_ones by_ones inside.
all: by case/scalar/(_ (e :: h)) => c -> _ named_spanned; rewrite by_scalar scalemx_sub // (vector_named _ _ named_spanned).
Qed.

(* A sum of terms is live where any is, and built from what they all are. *)
Lemma inputs_described reaches kinds values terms : all_described reaches kinds values ->
  let parts := map (term_reach p reaches) terms in
  let kind := Kind (all (is_scalar \o term_kind kinds) terms) (all (is_vector \o term_kind kinds) terms) in
  is_scalar kind || is_vector kind ->
  describes (Reach (foldr either (nseq q false) (map live parts)) (flatten (map built_from parts))) kind
    (fun h => \sum_(t <- terms) term_value values t h).
Proof.
move=> earlier; cbv zeta; elim: terms => [_ | t terms IH]; cbn [map foldr flatten all is_scalar is_vector comp].
  by split=> [_ | e h _ _ | _ h | _ z Z h _ _]; rewrite ?big_nil ?size_nseq ?sub0mx //; exists 0; rewrite scale0r.
move=> typed; have [sized dead scalar vector] := term_described t earlier.
have rest_typed : all (is_scalar \o term_kind kinds) terms || all (is_vector \o term_kind kinds) terms.
  by case/orP: typed => /andP[_ ->]; rewrite ?orbT.
have [/(_ rest_typed) sized' dead' scalar' vector'] := IH rest_typed.
have {}sized : size (live (term_reach p reaches t)) = q by apply: sized; case/orP: typed => /andP[-> _]; rewrite ?orbT.
have same := etrans sized (esym sized').
split=> [_ | e h valid | /andP[/scalar first /scalar' rest] h | /andP[/vector first /vector' rest] z Z h spanned valid].
- by rewrite size_either.
- by rewrite nth_either // negb_or big_cons => /andP[/(dead _ _ valid)-> /(dead' _ _ valid)->]; rewrite addr0.
- by have [c] := first h; have [c'] := rest h; rewrite big_cons => -> ->; rewrite -scalerDl; eexists.
by rewrite big_cons addmx_sub // (first, rest) // => name listed; apply: spanned; rewrite mem_cat listed ?orbT.
Qed.

(* A trace is also live wherever it is carried to. *)
Lemma trace_described reaches kinds values m : all_described reaches kinds values ->
  is_scalar (trace_kind kinds m) || is_vector (trace_kind kinds m) ->
  describes (trace_reach p reaches m) (trace_kind kinds m) (trace_value values m).
Proof.
move=> earlier typed; have [/(_ typed) sized dead scalar vector] := inputs_described earlier typed.
have [y _||] := saturate_closed (more := fun y => both (support p (trace_factor m)) (following p (trace_past m) y))
  (rounds := q) _ sized.
- by rewrite size_both !size_map minnn.
- exact: leq_addl.
rewrite -[saturate _ _ _]/(live (trace_reach p reaches m)) => final_size closed.
split=> [// | e h | /scalar inputs | /vector inputs z Z h spanned].
- suff /(_ (e :: h)) : forall h, possible h -> dead_off (live (trace_reach p reaches m)) (trace_value values m) h by [].
  elim=> // {}e {}h IH valid /(contra (closed e)); rewrite negb_or nth_both negb_and; cbn [trace_value].
  by case/andP => /(dead _ _ valid)-> /orP[/off_support-> | /(not_following IH valid)->]; rewrite ?scale0r ?scaler0 addr0.
- elim=> [|e h [c IH]]; first by exists 0; rewrite scale0r.
  by cbn [trace_value]; have [c' ->] := inputs (e :: h); rewrite IH !scalerA -scalerDl; eexists.
elim: h => [_ | e h IH valid]; first exact: sub0mx.
have /andP[_ /IH before] := valid; cbn [trace_value]; rewrite addmx_sub ?scalemx_sub //.
by apply: inputs => // name listed; apply: spanned; rewrite (mem_distinct _ name_key_injective).
Qed.

Variable r : rule.
Hypothesis typed : well_typed r.
Let reaches := foldl (fun earlier m => rcons earlier (trace_reach p earlier m)) [::] (traces r).

Lemma traces_described : all_described reaches (trace_kinds r) (trace_values R p r).
Proof.
suff [] : [/\ all_described reaches (trace_kinds r) (trace_values R p r), size (trace_kinds r) = size reaches &
    size (trace_values R p r) = size reaches] by [].
have /andP[+ _] := typed; rewrite /reaches /trace_kinds /trace_values; elim/last_ind: (traces r) => [_ | ms m IH].
  by split=> // m; rewrite !nth_nil; split.
rewrite 3!foldl_rcons all_rcons !size_rcons => /andP[last_typed /IH[earlier same same']].
split=> [i||]; rewrite ?same ?same' // 3!nth_rcons same same'; case: ltngtP => _; [exact: earlier | by split |].
exact: trace_described.
Qed.

Hypothesis shaped : well_shaped p.
Local Notation weight := (weight p R r).
Local Notation W := (matrix_of R (size (spanning_rows p r)) (total_width p r) (spanning_rows p r)).

(* Placing a vector in the weight w pads it with zeros. *)
Lemma row_of_weight w entries : (size entries <= minn k (width p r w))%N ->
  row_of k entries *m weight w = row_of _ (nseq (offset p r w) BigQ.zero ++ entries).
Proof.
rewrite leq_min => /andP[fits narrow]; apply/rowP => j; rewrite 2!mxE /= nth_cat size_nseq nth_nseq if_same.
under eq_bigr do rewrite 2!mxE /=.
have [before | after] := ltnP j (offset p r w).
  by rewrite number0 big1 // => i _; rewrite gtn_eqF ?andbF ?mulr0 // ltn_addr.
have [inside | beyond] := ltnP (j - offset p r w) (size entries).
  rewrite (bigD1 (Ordinal (leq_trans inside fits))) //= (leq_trans inside narrow) subnKC // eqxx mulr1 big1 ?addr0 // => i.
  move=> other; rewrite -[X in _ == X](subnKC after) eqn_add2l.
  by rewrite [_ == _](negPf other) andbF mulr0.
rewrite nth_default // number0 big1 // => i _; case: eqP => [same | _]; last by rewrite andbF mulr0.
by rewrite nth_default ?number0 ?mul0r // -(addKn (offset p r w) i) same.
Qed.

(* The rows that Rules.v lists for the weight w are rows of W. *)
Lemma listed_in_W w : (w < size (weights r))%N -> let found := map (directions p reaches r w) (increments r) in
  all (fun entries => row_of _ (nseq (offset p r w) BigQ.zero ++ entries) <= W)%MS
    (if has fst found then mkseq (fun i => rcons (nseq i BigQ.zero) BigQ.one) (width p r w)
     else map named_entries (distinct name_key (flatten (map snd found)))).
Proof.
move=> known; have : all (fun entries => row_of _ entries <= W)%MS (spanning_rows p r).
  by apply/(all_nthP [::]) => i inside; apply: (eq_row_sub (Ordinal inside)); apply/rowP => j; rewrite !mxE.
have : w \in iota 0 (size (weights r)) by rewrite mem_iota.
move: (size (spanning_rows p r)) W => count rows; rewrite /spanning_rows -/reaches; elim: (iota _ _) => // w' others IH.
by rewrite inE; cbn [map flatten foldr]; rewrite all_cat all_map => /orP[/eqP<- /andP[] // | /IH later /andP[_]].
Qed.

(* A weight that can move in every direction has them all in W. *)
Lemma free_weight w (v : 'rV_k) : (w < size (weights r))%N -> has fst (map (directions p reaches r w) (increments r)) ->
  (v *m weight w <= W)%MS.
Proof.
move=> /listed_in_W + free; cbv zeta; rewrite free all_map => /allP listed.
apply/(submx_trans (submxMl _ _))/row_subP => i; have [inside | beyond] := ltnP i (width p r w); last first.
  by rewrite (_ : row i _ = 0) ?sub0mx //; apply/rowP => j; rewrite !mxE ltnNge beyond.
have := listed i; rewrite mem_iota inside => /(_ isT); rewrite /preim /= -row_of_weight; last first.
  by rewrite size_rcons size_nseq leq_min inside ltn_ord.
rewrite rowE (_ : row_of k _ = delta_mx 0 i) //; apply/rowP => j;
  rewrite !mxE /= nth_rcons size_nseq nth_nseq if_same -val_eqE /=.
by case: ltngtP; rewrite ?number0 ?number1.
Qed.

(* The vectors v that the weight w can move along. *)
Let movable w := kermx (weight w *m cokermx W).

Lemma movableE w (v : 'rV_k) : (v <= movable w)%MS = (v *m weight w <= W)%MS.
Proof. by rewrite sub_kermx mulmxA -submxE. Qed.

(* The directions of each increment are among those that its weight can move along. *)
Lemma directions_in_W w i : (w < size (weights r))%N -> List.In i (increments r) ->
  let found := directions p reaches r w i in
  (found.1 -> forall v : 'rV_k, (v <= movable w)%MS) /\ (nth Scalar (weights r) w = Vector -> spans (movable w) found.2).
Proof.
move=> known listed found; have [free | bound] := boolP (has fst (map (directions p reaches r w) (increments r))).
  by split=> [_ v | _ name _ _]; rewrite movableE free_weight.
split=> [is_free | is_vector name built inside].
  by case/negP: bound; elim: (increments r) listed => //= j others IH [-> | /IH->]; rewrite ?is_free ?orbT.
have := listed_in_W known; cbv zeta; rewrite (negPf bound) all_map movableE row_of_weight => [/allP|].
  apply; rewrite (mem_distinct _ name_key_injective); elim: (increments r) listed => //= j others IH; rewrite mem_cat.
  by case=> [-> | /IH->]; rewrite ?built ?orbT.
have /and5P[_ /allP features /allP expected _ _] := shaped; rewrite /width is_vector minnn /named_entries.
by case: (name.1); rewrite (eqP (expected _ _), eqP (features _ _)) // mem_iota.
Qed.

(* So each increment lies in W. *)
Lemma increment_in_W i e h x : List.In i (increments r) -> well_typed_increment r i -> possible (e :: h) ->
  in_span W (H_part R r i (e :: h) *m x + g_part R r i (e :: h)).
Proof.
move=> listed + valid.
have moves w (v : 'rV_k) l (y : 'M_(1, l)) (y' : 'cV_l) :
  (v <= movable w)%MS -> in_span W ((weight w)^T *m (v^T *m y) *m y').
  by rewrite movableE => inside; apply/in_spanP; rewrite !trmx_mul !trmxK -mulmxA 2?(submx_trans (submxMl _ _)).
have silent t : ~~ has id (live (term_reach p reaches t)) -> term_value (trace_values R p r) t (e :: h) = 0.
  by move/(contra (@nth_has_id _ e)); apply: (dead_is_zero (term_described t traces_described) valid).
have along w t : let found := term_reach p reaches t in
    let directed := if nth Scalar (weights r) w is Scalar then (has id (live found), [::]) else (false, built_from found) in
    (directed.1 -> forall v : 'rV_k, (v <= movable w)%MS)
      /\ (nth Scalar (weights r) w = Vector -> spans (movable w) directed.2) ->
    (if nth Scalar (weights r) w is Vector then is_vector (term_kind (trace_kinds r) t) else true) ->
    (term_value (trace_values R p r) t (e :: h) <= movable w)%MS.
  cbv zeta; case: (nth Scalar _ w) =>
    [[free _] _ | [_ /(_ erefl) spanned] /(vector_value (term_described t traces_described))]; last exact.
  by have [/free | /silent->] := boolP (has id (live (term_reach p reaches t))); rewrite ?sub0mx.
case: i listed => [w t | w t v column | w v t column | w t column] listed; cbn [H_part g_part well_typed_increment].
- case/andP => known; have := directions_in_W known listed; rewrite /directions eqxx mul0mx add0r => /along/[apply].
  exact: moves.
- case/andP => known; have := directions_in_W known listed; rewrite /directions eqxx addr0 -mulmxA => /along/[apply].
  exact: moves.
- case/andP => known is_named; have := directions_in_W known listed; rewrite /directions eqxx addr0 -mulmxA trmx_mul trmxK.
  have [is_live | dead] := boolP (nth false (live (term_reach p reaches t)) e); last first.
    by rewrite (dead_is_zero (term_described t traces_described) valid dead) !mulmx0 mul0mx => _; apply: in_span_zero.
  case: (nth Scalar _ w) is_named => [_ [free _] | is_named [_ /(_ erefl) spanned]]; apply: moves.
    exact/free/(nth_has_id is_live).
  by apply: vector_named spanned is_live; case: (v) is_named.
move=> known; have [free _] := directions_in_W known listed; rewrite addr0 -2!mulmxA.
have [is_live | /silent null] := boolP (has id (live (term_reach p reaches t))).
  by apply/in_spanP; rewrite trmx_mul trmxK -movableE free // /directions eqxx; case: (nth Scalar _ w).
rewrite (_ : entrywise _ _ = 0) ?mul0mx ?mulmx0; first exact: in_span_zero.
by rewrite /outer null trmx0 mul0mx; apply/matrixP => a b; rewrite !mxE mulr0.
Qed.

Theorem increments_in_W e h x : possible (e :: h) -> in_span W (rule_H R r (e :: h) *m x + rule_g R r (e :: h)).
Proof.
move=> valid; have /andP[_] := typed; have := fun i listed typed => @increment_in_W i e h x listed typed valid.
rewrite mulmx_suml -big_split; elim: (increments r) => [_ _ | i others IH each /andP[first rest]].
  by rewrite big_nil; apply: in_span_zero.
by rewrite big_cons; apply: in_span_add; [apply: each first; left | apply: IH rest => j listed; apply: each; right].
Qed.
End Reach.

Theorem rule_converges : RuleClaim.rule_converges.
Proof.
move=> R p r d a s0 start limit u shaped sampled markov connected balance typed has_a_mean stable fixed near ok fast.
have [flag bounded {}fast] : exists2 flag : bool, flag -> traces_bounded R r s0 & order_1_over_t a \/ flag.
  by case: fast; [exists false; [|left] | exists true; [|right]].
apply: (rule_converges_on (markov := markov) has_a_mean bounded connected balance _ stable fixed near ok fast).
by move=> e past x valid _; apply: increments_in_W valid.
Qed.
