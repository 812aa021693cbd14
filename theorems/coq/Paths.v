(* Probability on finite histories: the rules of expectation, the maximal inequality, and how to reason with "finally". *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix.
From TDVerify Require Import Compatibility Arithmetic Statements RunStatements Series.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Since.
Variables (q : nat) (event : pred (history q)).

Lemma since_early N h : (size h < N)%N -> since N event h = false.
Proof. by rewrite ltnNge; case: h => [|e h] /= /negPf->. Qed.

Lemma since_now N h : (N <= size h)%N -> event h -> since N event h.
Proof. by case: h => [|e h] /= -> ->. Qed.

Lemma since_first h : since (size h) event h = event h.
Proof. by case: h => [|e h] /=; rewrite ?since_early // ?ltnSn orbF. Qed.

Lemma since_later N later h : since N event h -> since N event (later ++ h).
Proof.
by move=> was; elim: later => //= e later; case: (later ++ h) => [|? ?] /[dup] /andP[/leqW-> _] ->; rewrite orbT.
Qed.

Lemma since_next N e h : since N event h -> since N event (e :: h).
Proof. exact: (since_later [:: e]). Qed.

(* The event held since N exactly if it holds of some earlier history of length at least N. *)
Lemma sinceP N h : reflect (exists later past, [/\ h = later ++ past, (N <= size past)%N & event past]) (since N event h).
Proof.
apply: (iffP idP) => [|[later [past [-> late holds]]]]; last exact/since_later/since_now.
elim: h => [|e h IH] /= /andP[late /orP[now|]] //; [by exists [::], [::] | by exists [::], (e :: h) |].
by case/IH => later [past [-> ? ?]]; exists (e :: later), past.
Qed.
End Since.

(* A run, with the proof that its chances are probabilities. *)
Record proper_run (R : realFieldType) (n q : nat) :=
  ProperRun { plain_run :> run R n q; is_stochastic : stochastic plain_run }.

Section Expectation.
Variables (R : realFieldType) (n q : nat) (p : proper_run R n q).
Implicit Types (h : history q) (f g : history q -> R) (good bad : pred (history q)) (x y : 'I_q -> R).

Lemma chance_gt0 e : 0 < chance p e.
Proof. by case: (is_stochastic p). Qed.

Lemma possible_next e h : possible p h -> leaves p e == current p h -> possible p (e :: h).
Proof. by move=> /= -> ->. Qed.

Lemma possible_past later h : possible p (later ++ h) -> possible p h.
Proof. by elim: later => //= e later IH /andP[_]. Qed.

Lemma possible_before e h : possible p (e :: h) -> possible p h.
Proof. by case/andP. Qed.

(** * The mean of x over the edges that leave s *)

Definition departing x s := \sum_(e | leaves p e == s) chance p e * x e.

Lemma departing_le x y s : (forall e, leaves p e == s -> x e <= y e) -> departing x s <= departing y s.
Proof. by move=> below; apply: ler_sum => e /below; rewrite ler_pM2l ?chance_gt0. Qed.

Lemma departing_eq x y s : (forall e, leaves p e == s -> x e = y e) -> departing x s = departing y s.
Proof. by move=> same; apply: eq_bigr => e /same->. Qed.

Lemma departing_const c s : departing (fun=> c) s = c.
Proof. by rewrite /departing -mulr_suml (is_stochastic p).2 mul1r. Qed.

Lemma departing_add x y s : departing (fun e => x e + y e) s = departing x s + departing y s.
Proof. by rewrite -big_split; apply: eq_bigr => e _; rewrite mulrDr. Qed.

Lemma departing_scale c x s : departing (fun e => c * x e) s = c * departing x s.
Proof. by rewrite mulr_sumr; apply: eq_bigr => e _; rewrite mulrCA. Qed.

Lemma departing_sub x y s : departing (fun e => x e - y e) s = departing x s - departing y s.
Proof. by rewrite -sumrB; apply: eq_bigr => e _; rewrite mulrBr. Qed.

Lemma departing_size x s : `|departing x s| <= departing (fun e => `|x e|) s.
Proof. by apply: le_trans (ler_norm_sum _ _ _) (ler_sum _ _) => e _; rewrite normrM gtr0_norm ?chance_gt0. Qed.

(** * Expectation *)

(* The expectation of f after one more step, given the history h. *)
Definition next_mean f h := departing (fun e => f (e :: h)) (current p h).

Lemma next_le f g h : possible p h -> (forall e, possible p (e :: h) -> f (e :: h) <= g (e :: h)) ->
  next_mean f h <= next_mean g h.
Proof. by move=> valid below; apply: departing_le => e /(possible_next valid)/below. Qed.

Lemma next_const c h : next_mean (fun=> c) h = c.
Proof. exact: departing_const. Qed.

Lemma next_add f g h : next_mean (fun h => f h + g h) h = next_mean f h + next_mean g h.
Proof. exact: departing_add. Qed.

Lemma next_scale c f h : next_mean (fun h => c * f h) h = c * next_mean f h.
Proof. exact: departing_scale. Qed.

Lemma next_ge0 f h : (forall h, 0 <= f h) -> 0 <= next_mean f h.
Proof. by move=> f_ge0; rewrite -(next_const 0 h) departing_le. Qed.

Lemma expect_start f : expectation p 0 f = f [::].
Proof. by rewrite /expectation /= big_cons !big_nil /= mul1r addr0. Qed.

(* The tower property. *)
Lemma expect_next t f : expectation p t.+1 f = expectation p t (next_mean f).
Proof.
rewrite /expectation big_mkcond big_allpairs_dep [RHS]big_mkcond -/histories; apply: eq_bigr => h _ /=.
case: (possible p h); last by rewrite big1 // => e _; rewrite andbF.
rewrite mulr_sumr [RHS]big_mkcond; apply: eq_bigr => e _.
by rewrite andbT big_cons mulrCA mulrA.
Qed.

(* Expectation is monotone, and only possible histories count. *)
Lemma expect_le t f g : (forall h, size h = t -> possible p h -> f h <= g h) -> expectation p t f <= expectation p t g.
Proof.
elim: t f g => [|t IH] f g below; first by rewrite 2!expect_start below.
by rewrite 2!expect_next; apply: IH => h now valid; apply: next_le => // e; apply: below; rewrite /= now.
Qed.

Lemma expect_eq t f g : (forall h, size h = t -> possible p h -> f h = g h) -> expectation p t f = expectation p t g.
Proof. by move=> same; apply/eqP; rewrite eq_le !expect_le // => h now /(same _ now)->. Qed.

Lemma expect_const t c : expectation p t (fun=> c) = c.
Proof.
elim: t => [|t IH]; first exact: expect_start.
by rewrite expect_next -[RHS]IH; apply: expect_eq => h _ _; apply: next_const.
Qed.

Lemma expect_add t f g : expectation p t (fun h => f h + g h) = expectation p t f + expectation p t g.
Proof. by rewrite -big_split; apply: eq_bigr => h _; rewrite mulrDr. Qed.

Lemma expect_scale t c f : expectation p t (fun h => c * f h) = c * expectation p t f.
Proof. by rewrite mulr_sumr; apply: eq_bigr => h _; rewrite mulrCA. Qed.

Lemma expect_ge0 t f : (forall h, 0 <= f h) -> 0 <= expectation p t f.
Proof. by move=> f_ge0; rewrite -(expect_const t 0) expect_le. Qed.

(* A value from one step earlier has the expectation that it had then. *)
Lemma expect_delayed t f : expectation p t.+1 (fun h => f (behead h)) = expectation p t f.
Proof. by rewrite expect_next; apply: expect_eq => h _ _; apply: (departing_const (f h)). Qed.

Lemma probability_le t bad bad' : (forall h, size h = t -> possible p h -> bad h -> bad' h) ->
  probability_at p t bad <= probability_at p t bad'.
Proof. by move=> implies; apply: expect_le => h now /(implies _ now); rewrite ler_nat; case: (bad h) => // ->. Qed.

Lemma probability_certain t bad : (forall h, size h = t -> possible p h -> bad h) -> probability_at p t bad = 1.
Proof. by move=> sure; rewrite -(expect_const t 1); apply: expect_eq => h now /(sure _ now)->. Qed.

(** * The maximal inequality and what follows from it *)

(* Ville's inequality, for a Y that is a supermartingale but for errors r. Freeze Y at eps once bad has happened. *)
Theorem maximal_inequality N M eps bad Y r :
  (forall h, 0 <= Y h) -> (forall h, 0 <= r h) -> (forall h, bad h -> eps <= Y h) ->
  (forall h, (N <= size h)%N -> possible p h -> next_mean Y h <= Y h + r h) ->
  eps * probability_at p M (since N bad) <= expectation p N Y + \sum_(N <= t < M) expectation p t r.
Proof.
move=> Y_ge0 r_ge0 high drift; have [early | late] := ltnP M N.
  rewrite /probability_at (@expect_eq _ _ (fun=> 0)) => [|h now _]; last by rewrite since_early ?now.
  by rewrite expect_const mulr0 big_geq ?addr0 ?expect_ge0 // ltnW.
pose frozen h := if since N bad h then eps else Y h; apply: (@le_trans _ _ (expectation p M frozen)).
  by rewrite -expect_scale; apply: expect_le => h _ _; rewrite /frozen; case: since; rewrite ?mulr1 ?mulr0.
move: M late; apply: induction_from => [|t late IH].
  rewrite big_geq // addr0; apply: expect_le => h now _; rewrite /frozen -now since_first.
  by case: ifP => // /high.
rewrite big_nat_recr //= addrA; apply: le_trans (lerD IH (lexx _)); rewrite expect_next -expect_add.
apply: expect_le => h now valid; rewrite {2}/frozen; case: ifP => was.
  by rewrite ler_wpDr // -(next_const eps h); apply: next_le => // e _; rewrite /frozen since_next.
apply: le_trans (drift h _ valid); last by rewrite now.
by apply: next_le => // e _; rewrite /frozen /= was orbF; case: ifP => // /andP[_ /high].
Qed.

(* After Robbins and Siegmund: if such a Y vanishes in mean and the errors are summable, it vanishes almost surely. *)
Theorem robbins_siegmund Y r eps : (forall h, 0 <= Y h) -> (forall h, 0 <= r h) ->
  eventually (fun t => forall h, size h = t -> possible p h -> next_mean Y h <= Y h + r h) ->
  vanishes_in_mean p Y -> summable (fun t => expectation p t r) -> 0 < eps -> finally p (fun h => Y h < eps).
Proof.
move=> Y_ge0 r_ge0 /eventually_onwards drift small tails eps_gt0 delta /(mulr_gt0 eps_gt0)/half_positive half.
apply: (eventually_implies (eventually_and drift (eventually_and (small _ half) (tails _ half)))) =>
  N [step [start tail]] M.
rewrite -(ler_pM2l eps_gt0); apply: le_trans (maximal_inequality M Y_ge0 r_ge0 _ _) _.
- by move=> h; rewrite -leNgt.
- by move=> h /step; apply.
by move: (tail M); lra.
Qed.

(* If the means of Y are summable, Y is finally below any eps. *)
Theorem borel_cantelli Y eps :
  (forall h, 0 <= Y h) -> summable (fun t => expectation p t Y) -> 0 < eps -> finally p (fun h => Y h < eps).
Proof.
move=> Y_ge0 tails; apply: (@robbins_siegmund Y (next_mean Y)) => //.
- by move=> h; apply: next_ge0.
- by apply: eventually_always => t h _ _; rewrite lerDr.
- exact: summable_tends_to_zero.
by apply: summable_le (summable_shift tails) => t; rewrite expect_next.
Qed.

(* Markov's inequality. *)
Lemma unlikely_in_mean Y eps bad : (forall h, 0 <= Y h) -> vanishes_in_mean p Y -> 0 < eps ->
  (forall h, bad h -> eps <= Y h) -> tends_to_zero (fun t => probability_at p t bad).
Proof.
move=> Y_ge0 small eps_gt0 high delta /(mulr_gt0 eps_gt0)/small/eventually_implies; apply=> t.
move=> mean_small; rewrite -(ler_pM2l eps_gt0); apply: le_trans mean_small.
rewrite -expect_scale; apply: expect_le => h _ _.
by case: (bad h) (high h) => [/(_ isT)|]; rewrite ?mulr1 ?mulr0.
Qed.

(** * Events that finally hold *)

Lemma finally_true : finally p predT.
Proof.
move=> delta /ltW delta_ge0; apply: eventually_always => N M; rewrite -(expect_const M delta); apply: expect_le => h _ _.
by case: sinceP => // -[? [? []]].
Qed.

(* If two events finally hold, so do both at once. *)
Lemma finally_and good good' : finally p good -> finally p good' -> finally p (fun h => good h && good' h).
Proof.
move=> first second delta /half_positive half.
apply: (eventually_implies (eventually_and (first _ half) (second _ half))) => N [rare rare'] M.
apply: le_trans (le_trans (lerD (rare M) (rare' M)) _); last by lra.
rewrite -expect_add; apply: expect_le => h _ _; rewrite -natrD ler_nat.
case: sinceP => // -[later [past [-> late]]]; rewrite addn_gt0 !lt0b negb_and.
by case/orP => fails; apply/orP; [left | right]; apply/since_later/since_now.
Qed.

(* An argument along each path on which good holds from N on. The time from which it works must not depend on the path. *)
Lemma finally_pathwise good good' : finally p good ->
  eventually (fun N => eventually (fun t =>
    forall h, size h = t -> possible p h -> ~~ since N (fun h => ~~ good h) h -> good' h)) -> finally p good'.
Proof.
move=> holds follows delta /holds/(eventually_and follows)/eventually_once[N [[N' then_good] rare]].
exists N' => t late M; apply: le_trans (rare M); apply: probability_le => h _ + /sinceP[later [past [split old]]].
by rewrite split => /possible_past valid /(contraR (then_good _ (leq_trans late old) past erefl valid))/since_later.
Qed.

(* So does whatever follows from one on possible histories. *)
Lemma finally_implies good good' : finally p good -> (forall h, possible p h -> good h -> good' h) -> finally p good'.
Proof.
move=> holds implies; apply: (finally_pathwise holds); apply: eventually_always => N; exists N => t late h now valid never.
by apply: implies => //; apply: contraR never => fails; apply: since_now; rewrite ?now.
Qed.

(* What finally holds does hold on some possible history. *)
Lemma finally_somewhere good : finally p good -> ~ forall h, possible p h -> ~~ good h.
Proof.
case/(_ _ (half_positive ltr01))/eventually_once => N /(_ N) + never.
by rewrite probability_certain => [|h <- /never]; [apply/negP; rewrite -ltNge; lra | rewrite since_first].
Qed.

(* What always holds does so infinitely often. *)
Lemma always_often good : (forall h, good h) -> infinitely_often p good.
Proof.
move=> holds N delta /ltW delta_ge0; exists N => //; rewrite -(expect_const N delta); apply: expect_le => h <- _.
by rewrite since_first holds.
Qed.

(* There are finitely many histories of each length. *)
Lemma bounded_at t f : exists2 bound, 0 <= bound & forall h, size h = t -> f h <= bound.
Proof.
elim: t f => [|t IH] f; first by exists `|f [::]| => // h /size0nil->; apply: ler_norm.
have [bound ? below] := IH (fun h => \sum_e `|f (e :: h)|); exists bound => // -[|e h] // [/below]; apply: le_trans.
by rewrite (le_trans (ler_norm _)) // (@term_le_sum _ _ (fun e => `|f (e :: h)|)).
Qed.

(* Chung's lemma, along the paths on which good comes to hold. *)
Lemma finally_contracts good (a : nat -> R) f eps :
  finally p good -> 0 < eps -> (forall t, 0 <= a t) -> sums_to_infinity a ->
  eventually (fun t => a t <= 1 /\ forall e h, size h = t -> possible p (e :: h) -> good h -> good (e :: h) ->
    f (e :: h) <= (1 - a t) * f h + a t * eps) -> finally p (fun h => f h <= eps + eps).
Proof.
move=> holds eps_gt0 a_ge0 infinite /eventually_onwards drift; apply: (finally_pathwise holds).
apply: (eventually_implies drift) => N step; have [B B_ge0 start] := bounded_at N (fun h => f h - eps).
have bound : forall t, (N <= t)%N -> forall h, size h = t -> possible p h -> ~~ since N (fun h => ~~ good h) h ->
    (f h - eps) * (1 + \sum_(N <= u < t) a u) <= B.
  apply: induction_from => [h /start | t late IH [|e h] // [now] valid]; first by rewrite big_geq // addr0 mulr1.
  rewrite /= now leqW //= negb_or negbK => /andP[good_now never]; have [a_le1 falls] := step t late.
  have good_before : good h by apply: contraR never => fails; apply: since_now; rewrite ?now.
  rewrite big_nat_recr //=; apply: product_step (IH h now (possible_before valid) never); rewrite ?a_ge0 ?sumr_ge0 //.
  by move: (falls e h now valid good_before good_now); lra.
apply: (eventually_implies (eventually_and (ex_intro _ N bound) (infinite N (B / eps)))) =>
  t [shrunk long] h now valid never.
by rewrite -lerBlDr; apply: product_end long (shrunk h now valid never); rewrite ?sumr_ge0.
Qed.

(** * Errors that vanish *)

(* In mean, and also almost surely if the condition holds. *)
Definition vanishes_given (condition : Prop) f := vanishes_in_mean p f /\ (condition -> vanishes_almost_surely p f).

(* What lies below an error that vanishes does so too. *)
Lemma vanishes_le condition f g :
  vanishes_given condition f -> (forall h, possible p h -> g h <= f h) -> vanishes_given condition g.
Proof.
move=> [in_mean surely] below; split=> [eps /in_mean small | met eps /(surely met) small].
  by apply: (eventually_implies small) => t; apply: le_trans; apply: expect_le => h _ /below.
by apply: (finally_implies small) => h /below; apply: le_trans.
Qed.

(* A sum of errors that vanish does so too. *)
Lemma vanishes_add condition f g :
  vanishes_given condition f -> vanishes_given condition g -> vanishes_given condition (fun h => f h + g h).
Proof.
move=> [in_mean surely] [in_mean' surely']; split=> [| met] eps /half_positive half.
  by apply: (eventually_implies (eventually_and (in_mean _ half) (in_mean' _ half))) => t []; rewrite expect_add; lra.
by apply: (finally_implies (finally_and (surely met _ half) (surely' met _ half))) => h _ /andP[]; lra.
Qed.

Lemma vanishes_sum condition (I : Type) (l : seq I) (f : I -> history q -> R) :
  (forall i, vanishes_given condition (f i)) -> vanishes_given condition (fun h => \sum_(i <- l) f i h).
Proof.
move=> each; elim: l => [|i l IH]; last by apply: (vanishes_le (vanishes_add (each i) IH)) => h _; rewrite big_cons.
apply: (@vanishes_le _ (fun=> 0)) => [|h _]; last by rewrite big_nil.
split=> [| _] eps /ltW eps_ge0; last exact: finally_implies finally_true _.
by apply: eventually_always => t; rewrite expect_const.
Qed.

(* So does what comes within every eps of such an error. *)
Lemma vanishes_nearly condition g : (forall eps, 0 < eps ->
  exists2 f, vanishes_given condition f & forall h, possible p h -> g h <= f h + eps) -> vanishes_given condition g.
Proof.
move=> nearly; split=> [|met] eps /half_positive half; have [f [in_mean surely] below] := nearly _ half.
  apply: (eventually_implies (in_mean _ half)) => t small; apply: le_trans (expect_le (fun h _ => below h)) _.
  by rewrite expect_add expect_const; lra.
by apply: (finally_implies (surely met _ half)) => h /below; lra.
Qed.

Lemma vanishes_weaken (condition stronger : Prop) f :
  (stronger -> condition) -> vanishes_given condition f -> vanishes_given stronger f.
Proof. by move=> implies [in_mean surely]; split=> // /implies. Qed.
End Expectation.
