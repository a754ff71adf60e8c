/* examples/dining.maude in Promela, with the same states and transitions. Set N with `spin -DN=12`. */

#define EMPTY 0
#define LEFT  1
#define RIGHT 2
#define BOTH  3

/* Philosopher i sits between forks i and i + 1. */
#define I _pid
#define J ((_pid + 1) % N)

byte hand[N];
bool taken[N];

active [N] proctype philosopher() {
end:
  do
  :: d_step { hand[I] == EMPTY && !taken[I] -> taken[I] = true; hand[I] = LEFT }
  :: d_step { hand[I] == EMPTY && !taken[J] -> taken[J] = true; hand[I] = RIGHT }
  :: d_step { hand[I] == LEFT && !taken[J] -> taken[J] = true; hand[I] = BOTH }
  :: d_step { hand[I] == RIGHT && !taken[I] -> taken[I] = true; hand[I] = BOTH }
  :: d_step { hand[I] == BOTH -> taken[I] = false; taken[J] = false; hand[I] = EMPTY }
  od
}

ltl exclusion { [] !(hand[0] == BOTH && hand[1] == BOTH) }
