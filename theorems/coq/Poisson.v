(* The finite linear systems of a chain: Poisson's equation, and the two systems of a gain that fades. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra.
From TDVerify Require Import Compatibility Arithmetic Statements RunStatements Forms Series Paths Tails.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Systems.
Variables (R : realFieldType) (n q : nat) (p : proper_run R n q).
Implicit Types (gain x y : 'I_q -> R) (v : 'I_n -> R).

(* Over all edges, what departs from the end of an edge weighs as much as what arrives at its start. *)
Lemma departing_arriving x y :
  \sum_e chance p e * (departing p x (enters p e) * y e) = \sum_e chance p e * (x e * arriving p y (leaves p e)).
Proof.
rewrite [LHS](partition_big (enters p) xpredT) // [RHS](partition_big (leaves p) xpredT) //=; apply: eq_bigr => s _.
transitivity (departing p x s * arriving p y s).
  by rewrite [RHS]mulr_sumr; apply: eq_bigr => e /eqP->; rewrite mulrCA.
by rewrite [LHS]mulr_suml; apply: eq_bigr => e /eqP->; rewrite mulrA.
Qed.

(* The matrix of the mean gain from s to t. *)
Definition transition gain : 'M[R]_n :=
  \matrix_(s, t) \sum_(e | (leaves p e == s) && (enters p e == t)) chance p e * gain e.

Lemma transition_column gain (v : 'cV_n) s :
  (transition gain *m v) s 0 = departing p (fun e => gain e * v (enters p e) 0) s.
Proof.
rewrite mxE [RHS](partition_big (enters p) xpredT) //; apply: eq_bigr => t _.
by rewrite mxE mulr_suml; apply: eq_bigr => e /andP[_ /eqP->]; rewrite mulrA.
Qed.

Lemma row_transition gain (v : 'rV_n) t : (v *m transition gain) 0 t = arriving p (fun e => gain e * v 0 (leaves p e)) t.
Proof.
rewrite mxE [RHS](partition_big (leaves p) xpredT) //; apply: eq_bigr => s _; rewrite mxE mulr_sumr.
by apply: eq_big => [e | e /andP[/eqP-> _]]; [rewrite andbC | rewrite mulrC mulrA].
Qed.

(* A solution of v = transition v would be smaller than itself where it is largest in proportion to u. *)
Lemma fading_invertible gain : fades p gain -> 1%:M - transition gain \in unitmx.
Proof.
case/fading_rate => u [rho [/andP[_ rho_lt1] u_ge1 falls]]; have u_gt0 s := lt_le_trans ltr01 (u_ge1 s).
apply: injective_invertible => v; rewrite mulmxBl mul1mx => /subr0_eq fixed; apply/colP => t.
have [s _ largest] := @arg_maxP _ _ _ t xpredT (fun s => `|v s 0| / u s) isT; set c := _ / u s in largest.
have below s' : `|v s' 0| <= c * u s' by rewrite -ler_pdivrMr //; apply: largest.
have c_ge0 : 0 <= c by rewrite divr_ge0 // ltW.
apply/eqP; rewrite [X in _ == X]mxE -normr_le0 (le_trans (below t)) // pmulr_lle0 //.
suff : c * u s <= c * (rho * u s) by rewrite mulrA ler_pM2r //; nra.
apply: le_trans (ler_wpM2l c_ge0 (falls s)); rewrite divfK ?gt_eqF // {1}fixed transition_column -departing_scale.
by apply: le_trans (departing_size _ _ _) (departing_le _) => e _; rewrite normrM mulrCA ler_wpM2l.
Qed.

(* What a unit of the trace in each state will earn, if it earns x on each edge. *)
Lemma future_earnings gain x : fades p gain ->
  exists v, forall s, v s = departing p (fun e => (x e + v (enters p e)) * gain e) s.
Proof.
move/fading_invertible/mulKVmx/(_ (\col_s departing p (fun e => x e * gain e) s)); move: (invmx _ *m _) => v.
rewrite mulmxBl mul1mx => /(canRL (subrK _)) solves; exists (fun s => v s 0) => s.
by rewrite {1}solves mxE transition_column mxE -departing_add; apply: departing_eq => e _; lra.
Qed.

(* The mean of a trace whose input has the mean x. *)
Lemma traced_mean_exists gain x : fades p gain -> exists y, forall e, y e = gain e * arriving p y (leaves p e) + x e.
Proof.
move/fading_invertible/mulmxKV/(_ (\row_s arriving p x s)); move: (_ *m invmx _) => v.
rewrite mulmxBr mulmx1 => /(canRL (subrK _)) solves; exists (fun e => gain e * v 0 (leaves p e) + x e) => e.
congr (_ * _ + _); rewrite {1}solves mxE row_transition mxE addrC -big_split.
by apply: eq_bigr => e' _; rewrite mulrDr.
Qed.

Variable d : 'I_n -> R.
Hypotheses (connected : communicating p) (balance : equilibrium p d).

(* A mean over the states is one over the edges. *)
Lemma stationary_mean x : \sum_s d s * departing p x s = \sum_e chance p e * (x e * d (leaves p e)).
Proof.
rewrite [RHS](partition_big (leaves p) xpredT) //; apply: eq_bigr => s _.
by rewrite mulrC mulr_suml; apply: eq_bigr => e /eqP->; rewrite mulrA.
Qed.

(* A step leaves the stationary mean of v as it is. *)
Lemma stationary_step v : \sum_s d s * departing p (fun e => v (enters p e)) s = \sum_s d s * v s.
Proof.
rewrite stationary_mean (partition_big (enters p) xpredT) //; apply: eq_bigr => s _.
by rewrite balance.2 mulr_suml; apply: eq_bigr => e /eqP->; rewrite mulrA mulrAC.
Qed.

(* The maximum principle: where such a v is largest, it is as large after every step. *)
Lemma harmonic_constant v : (forall s, v s = departing p (fun e => v (enters p e)) s) -> forall s t, v s = v t.
Proof.
move=> fixed s0; have [top _ largest] := @arg_maxP _ _ _ s0 xpredT v isT.
suff same t : v t = v top by move=> t; rewrite same [RHS]same.
have [h + <-] := connected top t; elim: h => //= e h IH /andP[/eqP starts /IH]; rewrite -starts => attains.
have : departing p (fun e => v top - v (enters p e)) (leaves p e) = 0.
  by rewrite departing_sub departing_const -fixed attains subrr.
move/psumr_eq0P/(_ e (eqxx _)) => /(_ _)/eqP; rewrite mulf_eq0 gt_eqF ?chance_gt0 // subr_eq0 => equal.
by apply/esym/eqP/equal => e' _; rewrite pmulr_rge0 ?chance_gt0 // subr_ge0; apply: largest.
Qed.

(* Poisson's equation on the states. It is solved by inverting I - P + 1 d^T. *)
Theorem poisson_on_states (f : 'I_n -> R) :
  exists v, forall s, f s + departing p (fun e => v (enters p e)) s = \sum_t d t * f t + v s.
Proof.
pose A := 1%:M - transition (fun=> 1) + \matrix_(_, t) d t.
have acts (v : 'cV_n) s : (A *m v) s 0 = v s 0 - departing p (fun e => v (enters p e) 0) s + \sum_t d t * v t 0.
  rewrite mulmxDl mulmxBl mul1mx mxE [X in X + _]mxE [X in _ + X + _]mxE transition_column; congr (_ - _ + _).
    by apply: departing_eq => e _; rewrite mul1r.
  by rewrite mxE; apply: eq_bigr => t _; rewrite mxE.
have keeps_mean (v : 'cV_n) : \sum_s d s * (A *m v) s 0 = \sum_s d s * v s 0.
  under eq_bigr do rewrite acts mulrDr mulrBr.
  by rewrite big_split sumrB /= (stationary_step (v^~ 0)) subrr add0r -mulr_suml balance.1 mul1r.
have /mulKVmx/(_ (\col_s f s)) : A \in unitmx.
  apply: injective_invertible => v null; have centred : \sum_s d s * v s 0 = 0.
    by rewrite -keeps_mean null big1 // => s _; rewrite mxE mulr0.
  have /harmonic_constant constant s : v s 0 = departing p (fun e => v (enters p e) 0) s.
    by have := acts v s; rewrite null centred mxE addr0 => /esym/subr0_eq.
  apply/colP => s; rewrite mxE -[RHS]centred; under eq_bigr => t _ do rewrite (constant t s).
  by rewrite -mulr_suml balance.1 mul1r.
move: (invmx A *m _) => v solves; exists (v^~ 0) => s; have := acts v s; rewrite -keeps_mean solves mxE.
by under eq_bigr do rewrite mxE; lra.
Qed.
End Systems.
