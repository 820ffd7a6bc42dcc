#include <tessera/workloads/scheme/compiler/generator.h>

size_t emit(Function* f, Operation operation, size_t a, size_t b, size_t c, int64_t k) {
  Context* const context = f->k->c;
  SchemeProgram* const p = context->program;
  if ((p->code_count + 1) * sizeof(Instruction) > INT32_MAX / 2)
    reject(f->k, NULL, "the program is too large");
  p->code = with_room(context, p->code, p->code_count, &p->code_capacity, sizeof *p->code);
  p->places = with_room(context, p->places, p->code_count, &p->place_capacity, sizeof *p->places);
  p->code[p->code_count] =
      (Instruction){(uint16_t)operation, (uint16_t)a, (uint16_t)b, (uint16_t)c, (int32_t)k};
  p->places[p->code_count] = (Place){f->k->is_in_library ? 0 : f->k->line, (uint32_t)f->name_cell,
                                     (uint16_t)(f->closure + 1)};
  return p->code_count++;
}

void emit_jump(Function* f, Jumps* jumps, Operation operation, bool when, size_t b, size_t c) {
  *jumps = emit(f, operation, when, b, c, (int64_t)*jumps);
}

void land(Function* f, Jumps jumps) {
  const SchemeProgram* const program = f->k->c->program;
  while (jumps != 0) {
    Instruction* const jump = &program->code[jumps];
    const Jumps earlier = (Jumps)jump->k;
    jump->k = (int32_t)(program->code_count - jumps - 1);
    jumps = earlier;
  }
}

size_t claim(Function* f, size_t reg) {
  if (reg + 1 >= ANY_COUNT)
    reject(f->k, NULL, "a procedure has more than 65,000 variables and arguments at once");
  if (reg >= f->frame_size) f->frame_size = reg + 1;
  return reg;
}

size_t new_cell(Compiler* k, Value value) {
  SchemeProgram* const p = k->c->program;
  p->cells = with_room(k->c, p->cells, p->cell_count, &p->cell_capacity, sizeof *p->cells);
  p->cells[p->cell_count] = value;
  return p->cell_count++;
}

bool is_librarys(const Node* global) {
  const Name* const name = global->name;
  return global->is_library ||
         (name->is_in_library && !name->is_in_program && name->text[0] != '%');
}

size_t cell_of(Compiler* k, const Node* global) {
  Name* const name = global->name;
  const bool in_library = is_librarys(global);
  size_t* const cell = in_library ? &name->library_cell : &name->program_cell;
  if (*cell == 0) {
    *cell = new_cell(k, in_library ? name->primitive : TESSERA_NULL);
    new_cell(k, name->symbol);
  }
  return *cell;
}
