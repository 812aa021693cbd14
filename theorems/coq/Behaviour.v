(* The behaviour of a model is a Markov chain, however its edges are numbered. Walks are its possible histories. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra.
From TDVerify Require Import Compatibility Arithmetic Statements RunStatements Substochastic Chains Paths.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Numbered.
Variables (R : realFieldType) (n k q : nat) (m : model R n k) (numbered_edge : 'I_q -> edge R n).
Hypothesis numbers : edges m = map numbered_edge (index_enum _).
Local Notation c := (chain_of numbered_edge).

Lemma sum_over_edges (chosen : pred (edge R n)) (f : edge R n -> R) :
  \sum_(e <- edges m | chosen e) f e = \sum_(i | chosen (numbered_edge i)) f (numbered_edge i).
Proof. by rewrite numbers big_map. Qed.

Lemma numbered_is_edge i : numbered_edge i \in edges m.
Proof. by rewrite numbers map_f ?mem_index_enum. Qed.

(* The chances are probabilities if the behaviour's are. *)
Lemma numbered_stochastic : (forall e, e \in edges m -> 0 < probability e) ->
  (forall s, \sum_(e <- edges m | source e == s) probability e = 1) -> stochastic c.
Proof. by move=> positive sums; split=> [i | s]; [apply/positive/numbered_is_edge | rewrite -(sums s) sum_over_edges]. Qed.

Lemma numbered_positive : stochastic c -> forall e, e \in edges m -> 0 < probability e.
Proof. by case=> positive _ e; rewrite numbers => /mapP[i _ ->]; apply: positive. Qed.

(* A walk from the current state continues a possible history. *)
Lemma walk_continues s0 path t h : let p := Run c s0 in possible p h -> walk m (current p h) path t ->
  exists later, [/\ possible p (later ++ h), current p (later ++ h) = t & path = map numbered_edge (rev later)].
Proof.
move=> p; elim: path h => [h valid /eqP ends | e path IH h valid /and3P[]]; first by exists [::].
rewrite {1}numbers => /mapP[i _ ->] starts continues.
have [|later [? ? ->]] := IH (i :: h) _ continues; first by rewrite /= starts.
by exists (rcons later i); rewrite cat_rcons rev_rcons.
Qed.

(* In an irreducible model, some history leads from each state to each. *)
Lemma numbered_communicating : irreducible m -> communicating c.
Proof.
move=> connected s t; have [path /(@walk_continues s _ _ [::] isT)[later [? ? _]]] := connected s t.
by exists (later ++ [::]).
Qed.

(* A stationary distribution of the model is one of the chain. *)
Lemma numbered_equilibrium d : stationary m d -> equilibrium c d.
Proof. by case=> _ total balance; split=> // t; rewrite balance sum_over_edges; apply: eq_bigr => i _; rewrite mulrC. Qed.
End Numbered.

Section Behaviour.
Variables (R : realFieldType) (n k : nat) (m : model R n k).

Lemma edges_numbered : edges m = map (@edge_at _ _ _ m) (index_enum _).
Proof. by rewrite -[LHS](map_tnth_enum (in_tuple (edges m))) enumT /index_enum unlock. Qed.

Lemma behaviour_stochastic : well_formed m -> stochastic (behaviour m).
Proof. by move=> formed; apply: (numbered_stochastic edges_numbered); case: formed. Qed.

Lemma follow_on_factor_ge0 i : well_formed m -> 0 <= follow_on_factor (@edge_at _ _ _ m i).
Proof.
move=> formed; have listed := numbered_is_edge edges_numbered i; have /andP[? _] := discount_in_range formed listed.
by rewrite mulr_ge0 ?(ratio_nonnegative formed).
Qed.

(* In a valid model the weights (I - K)^-1 1 show that any gain up to gamma rho fades. *)
Lemma valid_fades (gain : 'I_(size (edges m)) -> R) :
  valid m -> (forall i, `|gain i| <= follow_on_factor (edge_at i)) -> fades (behaviour m) gain.
Proof.
case=> formed invertible smaller; have K_sub := K_substochastic formed.
have : entries_ge0 (invmx (1%:M - K m) *m (const_mx 1 : 'cV_n)).
  by apply: product_ge0 (inverse_ge0 K_sub invertible) _ => ? ?; rewrite mxE ler01.
move: (invmx _ *m _) (mulKVmx invertible (const_mx 1 : 'cV_n)) => u solves u_ge0; exists (u^~ 0) => s.
have := residual_entry (K m) u s 0; rewrite solves mxE => residual.
have after_ge0 : 0 <= \sum_t K m s t * u t 0 by apply: sumr_ge0 => t _; rewrite mulr_ge0 ?K_sub.1.
split; first by lra.
apply: (@le_lt_trans _ _ (\sum_t K m s t * u t 0)); last by lra.
rewrite (K_times_column m s (u^~ 0)) (sum_over_edges edges_numbered); apply: ler_sum => i _ /=.
rewrite -2![X in _ <= X]mulrA ler_pM2l ?(behaviour_stochastic formed).1 // mulrA ler_wpM2r //.
by rewrite mulrC smaller.
Qed.

(* So a valid model meets the hypotheses of the theorems on LSTD and TD. *)
Lemma valid_sampled d : valid m -> irreducible m -> stationary m d -> sampled_under m d.
Proof.
move=> m_valid connected balance; have formed := m_valid.1; split=> //; first exact: behaviour_stochastic.
apply: valid_fades => // i; have /andP[? ?] := lambda_in_range formed (destination (edge_at i)).
by rewrite ger0_norm ?ler_piMl ?follow_on_factor_ge0 // mulr_ge0 ?follow_on_factor_ge0.
Qed.
End Behaviour.
