(* What the edges say about the two chains: K is substochastic, termination makes I - K invertible,
   and the behaviour has a stationary distribution, which is unique and positive if it is irreducible. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra ring.
From TDVerify Require Import Compatibility Statements Forms Substochastic.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Chains.
Variables (R : realFieldType) (n k : nat) (m : model R n k).
Implicit Types (s t : 'I_n) (d x : 'I_n -> R) (e : edge R n).

Lemma K_times_column s x : \sum_t K m s t * x t =
  \sum_(e <- edges m | source e == s) probability e * ratio e * discount e * x (destination e).
Proof.
rewrite [RHS](partition_big (@destination R n) xpredT) //; apply: eq_bigr => t _.
by rewrite mxE mulr_suml; apply: eq_bigr => e /andP[_ /eqP->].
Qed.

Lemma row_times_K t x : \sum_s x s * K m s t =
  \sum_(e <- edges m | destination e == t) x (source e) * (probability e * ratio e * discount e).
Proof.
rewrite [RHS](partition_big (@source R n) xpredT) //; apply: eq_bigr => s _.
by rewrite mxE mulr_sumr; apply: eq_big => [e|e /andP[/eqP->]] //; rewrite andbC.
Qed.

Hypothesis formed : well_formed m.

Let target_ge0 e : e \in edges m -> 0 <= probability e * ratio e.
Proof. by move=> listed; rewrite mulr_ge0 ?(ratio_nonnegative formed) // ltW ?(probability_positive formed). Qed.

Let discount_ge0 e : e \in edges m -> 0 <= discount e.
Proof. by case/(discount_in_range formed)/andP. Qed.

Let discount_le1 e : e \in edges m -> discount e <= 1.
Proof. by case/(discount_in_range formed)/andP. Qed.

Lemma K_substochastic : substochastic (K m).
Proof.
split=> [s t | s].
  by rewrite mxE big_seq_cond sumr_ge0 // => e /andP[listed _]; rewrite mulr_ge0 ?target_ge0 ?discount_ge0.
under eq_bigr do rewrite -[K m s _]mulr1.
rewrite K_times_column -[X in _ <= X](target_sums_to_one formed s).
by apply: ler_listed_sum => e listed; rewrite mulr1 ler_piMr ?target_ge0 ?discount_le1.
Qed.

(* Where a solution of x = K x is largest in size, it is as large after each step of the target, even discounted. *)
Lemma maximum_spreads x top e :
  (forall s, x s = \sum_t K m s t * x t) -> (forall s, `|x s| <= top) ->
  e \in edges m -> 0 < ratio e -> `|x (source e)| = top -> discount e * `|x (destination e)| = top.
Proof.
move=> fixed below listed taken attains.
pose loss e := probability e * ratio e * (top - discount e * `|x (destination e)|).
suff /eqP : loss e = 0.
  by rewrite !mulf_eq0 (gt_eqF taken) (gt_eqF (probability_positive formed listed)) subr_eq0 => /eqP.
apply: (@vanishing_terms _ _ (edges m) (fun e' => source e' == source e)) => // [e' listed' _|].
  rewrite mulr_ge0 ?target_ge0 // subr_ge0; apply: le_trans (below (destination e')).
  by rewrite ler_piMl ?discount_le1.
under eq_bigr do rewrite /loss mulrBr.
rewrite sumrB -mulr_suml (target_sums_to_one formed) mul1r subr_le0 -attains fixed K_times_column.
apply: le_trans (ler_norm_sum _ _ _) _; apply: ler_listed_sum => e' listed'.
by rewrite normrM mulrA ger0_norm // mulr_ge0 ?target_ge0 ?discount_ge0.
Qed.

Theorem termination_suffices : target_terminates m -> valid m.
Proof.
move=> terminates; split=> //; apply: injective_invertible => x /colP null; apply/colP => s0.
have fixed s : x s 0 = \sum_t K m s t * x t 0.
  by have /eqP := null s; rewrite residual_entry mxE subr_eq0 => /eqP.
have [s _ maximal] := @arg_maxP _ _ _ s0 xpredT (fun s => `|x s 0|) isT.
have [top attains] : exists top, `|x s 0| = top by eexists.
have {maximal} below t : `|x t 0| <= top by rewrite -attains; apply: maximal.
apply/eqP; rewrite mxE -normr_le0; apply: le_trans (below s0) _; rewrite leNgt; apply/negP => top_gt0.
have [path [t []]] := terminates s.
elim: path s attains => //= e rest IH s attains /and3P[listed /eqP starts continues] /andP[taken later].
rewrite -starts in attains; have spreads := maximum_spreads fixed below listed taken attains.
have next_attains : `|x (destination e) 0| = top.
  by apply/eqP; rewrite eq_le below -{1}spreads ler_piMl ?discount_le1.
case/orP; last exact: IH continues later.
by rewrite -(ltr_pM2r top_gt0) -{1}next_attains spreads mul1r ltxx.
Qed.

Definition balanced x :=
  forall t, x t = \sum_(e <- edges m | destination e == t) x (source e) * probability e.

(* The rest concerns the behaviour alone, so it holds for linear systems too. *)
Hypothesis possible : forall e, e \in edges m -> 0 < probability e.
Hypothesis connected : irreducible m.

Lemma zero_spreads x s t : nonnegative x -> balanced x -> x t = 0 -> x s = 0.
Proof.
move=> x_ge0 balance zero; have [path] := connected s t.
elim: path s => [s /eqP-> // | e rest IH s /and3P[listed /eqP<- /IH next_zero]].
suff /eqP : x (source e) * probability e = 0.
  by rewrite mulf_eq0 (gt_eqF (possible listed)) orbF => /eqP.
apply: (@vanishing_terms _ _ (edges m) (fun e' => destination e' == destination e)
  (fun e => x (source e) * probability e)) => //; last by rewrite -balance next_zero.
by move=> e' listed' _; rewrite mulr_ge0 // ltW ?possible.
Qed.

Theorem stationary_positive d : stationary m d -> forall s, 0 < d s.
Proof.
case=> d_ge0 total balance t; rewrite lt_def d_ge0 andbT; apply: contra_neq (@oner_neq0 R) => zero.
by rewrite -total big1 // => s _; apply: zero_spreads zero.
Qed.

(* Take from d the largest multiple of d' that fits. What remains is balanced and has a zero. *)
Theorem stationary_unique d d' : stationary m d -> stationary m d' -> forall s, d s = d' s.
Proof.
move=> [_ total balance] stationary' s0; have positive := stationary_positive stationary'.
case: stationary' => _ total' balance'.
have [t _ minimal] := @arg_minP _ _ _ s0 xpredT (fun s => d s / d' s) isT; set c := d t / d' t in minimal.
have proportional s : d s = c * d' s.
  apply/subr0_eq/(@zero_spreads (fun s => d s - c * d' s) s t) => [u | u |].
  - by rewrite subr_ge0 -ler_pdivlMr ?minimal.
  - by rewrite balance balance' mulr_sumr -sumrB; apply: eq_bigr => e _; rewrite mulrBl mulrA.
  - by rewrite divfK ?subrr ?gt_eqF.
suff c_is_1 : c = 1 by rewrite proportional c_is_1 mul1r.
by rewrite -total (eq_bigr _ (fun s _ => proportional s)) -mulr_sumr total' mulr1.
Qed.
End Chains.

(* I - P sends the vector of ones to 0, so some row x has x P = x. Then |x| <= |x| P, and both sides have one sum. *)
Theorem stationary_exists (R : realFieldType) n k (m : model R n.+1 k) : (forall e, e \in edges m -> 0 < probability e) ->
  (forall s, \sum_(e <- edges m | source e == s) probability e = 1) -> exists d, stationary m d.
Proof.
move=> possible sums_to_one.
pose P : 'M[R]_n.+1 := \matrix_(s, t) \sum_(e <- edges m | (source e == s) && (destination e == t)) probability e.
have flow (x : 'I_n.+1 -> R) t : \sum_s x s * P s t = \sum_(e <- edges m | destination e == t) x (source e) * probability e.
  rewrite [RHS](partition_big (@source R _) xpredT) //; apply: eq_bigr => s _.
  by rewrite mxE mulr_sumr; apply: eq_big => [e | e /andP[/eqP->]] //; rewrite andbC.
have rows s : \sum_t P s t = 1.
  by rewrite -(sums_to_one s) [RHS](partition_big (@destination R _) xpredT) //; apply: eq_bigr => t _; rewrite mxE.
have /det0P[x /matrix0Pn[i [s0]]] : \det (1%:M - P) == 0.
  apply: contraT; rewrite -unitfE -unitmxE => /mulKmx/(_ (const_mx 1 : 'cV_n.+1)).
  have -> : (1%:M - P) *m (const_mx 1 : 'cV_n.+1) = 0 by apply/colP => s; rewrite residual_of_ones rows subrr mxE.
  by rewrite mulmx0 => /colP/(_ ord0)/esym/eqP; rewrite !mxE oner_eq0.
rewrite ord1 mulmxBr mulmx1 => nonzero /subr0_eq fixed.
have gains t : true -> 0 <= \sum_s `|x 0 s| * P s t - `|x 0 t|.
  rewrite subr_ge0 [in X in X <= _]fixed mxE => _; apply: le_trans (ler_norm_sum _ _ _) (ler_sum _ _) => s _.
  by rewrite normrM [`|P s t|]ger0_norm // mxE big_seq_cond sumr_ge0 // => e /andP[/possible/ltW].
have /(psumr_eq0P gains) balanced : \sum_t (\sum_s `|x 0 s| * P s t - `|x 0 t|) = 0.
  by rewrite sumrB exchange_big /= -sumrB big1 // => s _; rewrite -mulr_sumr rows mulr1 subrr.
have total_gt0 : 0 < \sum_s `|x 0 s| by rewrite (bigD1 s0) //= ltr_pwDl ?normr_gt0 ?sumr_ge0.
exists (fun s => `|x 0 s| / \sum_t `|x 0 t|); split=> [s | | t]; first by rewrite divr_ge0 // ltW.
  by rewrite -mulr_suml divff // gt_eqF.
by rewrite -(subr0_eq (balanced t isT)) flow mulr_suml; apply: eq_bigr => e _; rewrite mulrAC.
Qed.
