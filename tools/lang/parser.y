/* SPDX-License-Identifier: GPL-2.0-only */
%require "3.6"
%define api.pure full
%define api.prefix {ktrace_parser_}
%define api.token.prefix {TOKEN_}
%define api.value.type union
%define api.location.type {struct ktrace_excerpt}
%define parse.error custom
%define parse.lac full
%locations
%param {struct ktrace_tokens *tokens}
%expect 0

%code requires {
#include "lang/tokens.h"

struct ktrace_list {
	struct ktrace_syntax *first, *last;
};
}

%code {
#include "lang/types.h"

/* The stack never moves to the heap, where a failure would leak it. */
#define YYINITDEPTH (8 * KTRACE_MAX_NESTING)
#define YYMAXDEPTH YYINITDEPTH
#define YYSTACK_USE_ALLOCA 1

#define YYLLOC_DEFAULT(whole, parts, count)                                         \
	((whole).start = (count) ? YYRHSLOC(parts, 1).start : YYRHSLOC(parts, 0).end, \
	 (whole).end = YYRHSLOC(parts, count).end)

#define SCRIPT (tokens->scan.script)
#define NODE(name, at, ...) \
	ktrace_syntax_make(SCRIPT, (struct ktrace_syntax){ SYNTAX_##name, .span = at, __VA_ARGS__ })
#define BINARY(sign, at, left, right) NODE(BINARY, at, .op = sign, .a = left, .b = right)
#define JOIN(first, second) ktrace_arena_format(&SCRIPT->arena, "%.200s %s", first, second)
#define NONE ((struct ktrace_list){})

static int yylex(YYSTYPE *value, YYLTYPE *span, struct ktrace_tokens *tokens);
static void yyerror(const YYLTYPE *span, struct ktrace_tokens *tokens, const char *message);

static struct ktrace_list add(struct ktrace_list list, struct ktrace_syntax *node)
{
	if (node)
		*(list.last ? &list.last->next : &list.first) = node;
	return (struct ktrace_list){ list.first, node ?: list.last };
}

/* A declarator is built with a hole where the type that it starts from goes. */
static struct ktrace_list declare(struct ktrace_list list, const struct ktrace_syntax *type,
				  struct ktrace_syntax *members)
{
	ktrace_list_for_each(member, members) {
		struct ktrace_syntax *inner = member;

		while (inner->a)
			inner = inner->a;
		inner->a = (struct ktrace_syntax *)type;
		member->depth += type->depth;
		list = add(list, member);
	}
	return list;
}

/* In a[2][3], the later size belongs to the inner array. */
static struct ktrace_syntax *add_size(struct ktrace_tokens *tokens, struct ktrace_syntax *member,
				    struct ktrace_syntax *array)
{
	struct ktrace_syntax *outer = member;

	while (outer->a && outer->a->kind == SYNTAX_ARRAY)
		outer = outer->a;
	array->a = outer->a;
	outer->a = array;
	member->depth += array->depth;
	if (member->depth > KTRACE_MAX_NESTING)
		yyerror(&array->span, tokens, NULL);
	return member;
}
}

%token YYEOF 0 "the end"
%token <const char *> PROBE "a probe" NAME "a name" TYPE_NAME "a type" STRING "a string"
%token <const char *> VARIABLE "a variable" MAP "a map"
/* tokens.c takes those from here to OFFSETOF as names after a dot. */
%token <const char *> STRUCT "struct" UNION "union" ENUM "enum" TYPEDEF "typedef" LET "let"
%token <const char *> INTEGER_WORD "int" IF "if" ELSE "else" WHILE "while" FOR "for"
%token <const char *> UNROLL "unroll" BREAK "break" CONTINUE "continue" RETURN "return"
%token <const char *> SIZEOF "sizeof" OFFSETOF "offsetof"
%token <uint64_t> NUMBER "a number" PARAMETER "a parameter" UPDATE "'+='" STEP "'++'"
%token CONFIG "config" PACKED "an attribute" CONDITION "a condition"
%token PREDICATE "a /predicate/" PREDICATE_END "'/' before '{'"
%token SHL "'<<'" SHR "'>>'" LE "'<='" GE "'>='" EQ "'=='" NE "'!='" AND "'&&'" OR "'||'"
%token RANGE "'..'"

%nterm <struct ktrace_list> items probes settings statements expressions path
%nterm <struct ktrace_list> members declarators enumerators
%nterm <struct ktrace_syntax *> item predicate setting block simple compound if else
%nterm <struct ktrace_syntax *> expression unary postfix primary place measured
%nterm <struct ktrace_syntax *> type known_type base_type definition declarator stars enumerator
%nterm <const char *> integer_words tag
%nterm <int> record packed sign

%right '?' ':'
%left OR
%left AND
%left '|'
%left '^'
%left '&'
%left EQ NE
%left '<' '>' LE GE
%left SHL SHR
%left '+' '-'
%left '*' '/' '%'

%%

script:		items				{ SCRIPT->items = $1.first; }
	|	CONDITION expression		{ SCRIPT->items = NODE(CLAUSE, @2, .b = $2); }

items:		%empty				{ $$ = NONE; }
	|	items item			{ $$ = add($1, $2); }

item:		probes comma predicate block	{ $$ = NODE(CLAUSE, @$, .a = $1.first, .b = $3, .c = $4); }
	|	definition
	|	record NAME ';'			{ $$ = NULL; }
	|	TYPEDEF base_type declarator ';' {
			$$ = NODE(TYPEDEF, @$, .a = declare(NONE, $2, $3).first);
			ktrace_types_announce(SCRIPT, $3->text);
		}
	|	CONFIG '=' '{' settings '}'	{ $$ = NODE(CONFIG, @$, .a = $4.first); }
	|	CONFIG '=' '{' settings setting '}' { $$ = NODE(CONFIG, @$, .a = add($4, $5).first); }
	|	LET MAP '=' expression ';'	{ $$ = NODE(SETTING, @$, .text = $2, .a = $4); }
	|	';'				{ $$ = NULL; }

probes:		PROBE				{ $$ = add(NONE, NODE(PROBE, @1, .text = $1)); }
	|	probes ',' PROBE		{ $$ = add($1, NODE(PROBE, @3, .text = $3)); }

predicate:	%empty				{ $$ = NULL; }
	|	PREDICATE expression PREDICATE_END { $$ = $2; }

settings:	%empty				{ $$ = NONE; }
	|	settings setting ';'		{ $$ = add($1, $2); }

setting:	NAME '=' expression		{ $$ = NODE(SETTING, @1, .text = $1, .a = $3); }

/* Statements */

block:		'{' statements '}'		{ $$ = NODE(BLOCK, @$, .a = $2.first); }
	|	'{' statements simple '}'	{ $$ = NODE(BLOCK, @$, .a = add($2, $3).first); }

statements:	%empty				{ $$ = NONE; }
	|	statements ';'
	|	statements simple ';'		{ $$ = add($1, $2); }
	|	statements compound		{ $$ = add($1, $2); }

simple:		expression
	|	place '=' expression		{ $$ = NODE(ASSIGN, @$, .a = $1, .b = $3); }
	|	place UPDATE expression		{ $$ = NODE(UPDATE, @$, .op = $2, .a = $1, .b = $3); }
	|	LET place			{ $$ = NODE(LET, @$, .a = $2); }
	|	LET place '=' expression	{ $$ = NODE(LET, @$, .a = $2, .c = $4); }
	|	LET place ':' type		{ $$ = NODE(LET, @$, .a = $2, .b = $4); }
	|	LET place ':' type '=' expression { $$ = NODE(LET, @$, .a = $2, .b = $4, .c = $6); }
	|	BREAK				{ $$ = NODE(BREAK, @$); }
	|	CONTINUE			{ $$ = NODE(CONTINUE, @$); }
	|	RETURN				{ $$ = NODE(RETURN, @$); }

compound:	if
	|	block
	|	WHILE expression block		{ $$ = NODE(WHILE, @2, .a = $2, .b = $3); }
	|	UNROLL expression block		{ $$ = NODE(UNROLL, @2, .a = $2, .b = $3); }
	|	FOR '(' VARIABLE ':' expression RANGE expression ')' block
			{ $$ = NODE(FOR, @3, .text = $3, .a = $5, .b = $7, .c = $9); }
	|	FOR VARIABLE ':' expression RANGE expression block
			{ $$ = NODE(FOR, @2, .text = $2, .a = $4, .b = $6, .c = $7); }
	|	FOR '(' VARIABLE ':' expression ')' block
			{ $$ = NODE(FOR, @5, .text = $3, .a = $5, .c = $7); }
	|	FOR VARIABLE ':' expression block
			{ $$ = NODE(FOR, @4, .text = $2, .a = $4, .c = $5); }

if:		IF expression block else	{ $$ = NODE(IF, @2, .a = $2, .b = $3, .c = $4); }

else:		%empty				{ $$ = NULL; }
	|	ELSE block			{ $$ = $2; }
	|	ELSE if				{ $$ = $2; }

/* Expressions */

expression:	unary
	|	expression '?' expression ':' expression
			{ $$ = NODE(TERNARY, @$, .a = $1, .b = $3, .c = $5); }
	|	expression OR expression	{ $$ = BINARY(OPERATOR_OR, @$, $1, $3); }
	|	expression AND expression	{ $$ = BINARY(OPERATOR_AND, @$, $1, $3); }
	|	expression '|' expression	{ $$ = BINARY('|', @$, $1, $3); }
	|	expression '^' expression	{ $$ = BINARY('^', @$, $1, $3); }
	|	expression '&' expression	{ $$ = BINARY('&', @$, $1, $3); }
	|	expression EQ expression	{ $$ = BINARY(OPERATOR_EQ, @$, $1, $3); }
	|	expression NE expression	{ $$ = BINARY(OPERATOR_NE, @$, $1, $3); }
	|	expression '<' expression	{ $$ = BINARY('<', @$, $1, $3); }
	|	expression '>' expression	{ $$ = BINARY('>', @$, $1, $3); }
	|	expression LE expression	{ $$ = BINARY(OPERATOR_LE, @$, $1, $3); }
	|	expression GE expression	{ $$ = BINARY(OPERATOR_GE, @$, $1, $3); }
	|	expression SHL expression	{ $$ = BINARY(OPERATOR_SHL, @$, $1, $3); }
	|	expression SHR expression	{ $$ = BINARY(OPERATOR_SHR, @$, $1, $3); }
	|	expression '+' expression	{ $$ = BINARY('+', @$, $1, $3); }
	|	expression '-' expression	{ $$ = BINARY('-', @$, $1, $3); }
	|	expression '*' expression	{ $$ = BINARY('*', @$, $1, $3); }
	|	expression '/' expression	{ $$ = BINARY('/', @$, $1, $3); }
	|	expression '%' expression	{ $$ = BINARY('%', @$, $1, $3); }

unary:		postfix
	|	sign unary			{ $$ = NODE(UNARY, @$, .op = $1, .a = $2); }
	|	'(' known_type ')' unary	{ $$ = NODE(CAST, @$, .a = $2, .b = $4); }
	|	STEP place
			{ $$ = NODE(UPDATE, @$, .op = $1, .a = $2, .b = NODE(NUMBER, @1, .number = 1)); }

sign:		'-'				{ $$ = '-'; }
	|	'+'				{ $$ = '+'; }
	|	'!'				{ $$ = '!'; }
	|	'~'				{ $$ = '~'; }
	|	'*'				{ $$ = '*'; }
	|	'&'				{ $$ = '&'; }

postfix:	primary
	|	place
	|	postfix '.' NAME		{ $$ = NODE(FIELD, @3, .a = $1, .text = $3); }
	|	postfix '.' NUMBER		{ $$ = NODE(FIELD, @$, .a = $1, .number = $3); }
	|	postfix '[' expression ']'	{ $$ = NODE(INDEX, @$, .a = $1, .b = $3); }
	|	place STEP {
			$$ = NODE(UPDATE, @$, .op = $2, .number = true, .a = $1,
				  .b = NODE(NUMBER, @2, .number = 1));
		}

place:		VARIABLE			{ $$ = NODE(VARIABLE, @$, .text = $1); }
	|	MAP %prec MAP			{ $$ = NODE(MAP, @$, .text = $1); }
	|	MAP '[' expressions ']'		{ $$ = NODE(MAP, @$, .text = $1, .a = $3.first); }

%precedence MAP;
%precedence '[';

primary:	NUMBER				{ $$ = NODE(NUMBER, @$, .number = $1); }
	|	STRING				{ $$ = NODE(STRING, @$, .text = $1); }
	|	PARAMETER			{ $$ = NODE(PARAMETER, @$, .number = $1); }
	|	NAME				{ $$ = NODE(NAME, @$, .text = $1); }
	|	NAME '(' ')'			{ $$ = NODE(CALL, @$, .text = $1); }
	|	NAME '(' expressions ')'	{ $$ = NODE(CALL, @$, .text = $1, .a = $3.first); }
	|	'(' expression ')'		{ $$ = $2; }
	|	'(' expression ',' expressions ')'
			{ $2->next = $4.first; $$ = NODE(TUPLE, @$, .a = $2); }
	|	SIZEOF '(' measured ')'		{ $$ = NODE(SIZEOF, @$, .a = $3); }
	|	OFFSETOF '(' measured ',' path ')' { $$ = NODE(OFFSETOF, @$, .a = $3, .b = $5.first); }

expressions:	expression			{ $$ = add(NONE, $1); }
	|	expressions ',' expression	{ $$ = add($1, $3); }

measured:	known_type
	|	expression

path:		NAME				{ $$ = add(NONE, NODE(NAME, @1, .text = $1)); }
	|	path '.' NAME			{ $$ = add($1, NODE(NAME, @3, .text = $3)); }

/* Types */

integer_words:	INTEGER_WORD
	|	integer_words INTEGER_WORD	{ $$ = JOIN($1, $2); }

tag:		STRUCT NAME			{ $$ = JOIN($1, $2); }
	|	UNION NAME			{ $$ = JOIN($1, $2); }
	|	ENUM NAME			{ $$ = JOIN($1, $2); }

/* One that cannot be taken for an expression. */
known_type:	integer_words			{ $$ = NODE(TYPE, @$, .text = $1); }
	|	tag				{ $$ = NODE(TYPE, @$, .text = $1); }
	|	TYPE_NAME			{ $$ = NODE(TYPE, @$, .text = $1); }
	|	known_type '*'			{ $$ = NODE(POINTER, @$, .a = $1); }
	|	known_type '[' ']'		{ $$ = NODE(ARRAY, @$, .a = $1); }
	|	known_type '[' expression ']'	{ $$ = NODE(ARRAY, @$, .a = $1, .b = $3); }

type:		known_type
	|	NAME				{ $$ = NODE(TYPE, @$, .text = $1); }
	|	NAME '*'			{ $$ = NODE(POINTER, @$, .a = NODE(TYPE, @1, .text = $1)); }

base_type:	integer_words			{ $$ = NODE(TYPE, @$, .text = $1); }
	|	NAME				{ $$ = NODE(TYPE, @$, .text = $1); }
	|	record NAME			{ $$ = NODE(TYPE, @$, .text = JOIN($1 ? "union" : "struct", $2)); }
	|	ENUM NAME			{ $$ = NODE(TYPE, @$, .text = JOIN($1, $2)); }
	|	definition

record:		STRUCT				{ $$ = false; }
	|	UNION				{ $$ = true; }

definition:	record '{' members '}' packed
			{ $$ = NODE(RECORD, @1, .op = $1, .a = $3.first, .number = $5); }
	|	record NAME '{' members '}' packed {
			$$ = NODE(RECORD, @2, .op = $1, .text = JOIN($1 ? "union" : "struct", $2),
				  .a = $4.first, .number = $6);
		}
	|	record PACKED NAME '{' members '}' {
			$$ = NODE(RECORD, @3, .op = $1, .text = JOIN($1 ? "union" : "struct", $3),
				  .a = $5.first, .number = true);
		}
	|	ENUM '{' enumerators comma '}'	{ $$ = NODE(ENUM, @1, .a = $3.first); }
	|	ENUM NAME '{' enumerators comma '}' { $$ = NODE(ENUM, @2, .a = $4.first); }

packed:		%empty				{ $$ = false; }
	|	PACKED				{ $$ = true; }

comma:		%empty
	|	','

members:	%empty				{ $$ = NONE; }
	|	members base_type declarators ';' { $$ = declare($1, $2, $3.first); }
	|	members definition ';'		{ $$ = add($1, NODE(MEMBER, @2, .a = $2)); }

declarators:	declarator			{ $$ = add(NONE, $1); }
	|	declarators ',' declarator	{ $$ = add($1, $3); }

declarator:	stars NAME			{ $$ = NODE(MEMBER, @2, .text = $2, .a = $1); }
	|	stars NAME ':' NUMBER
			{ $$ = NODE(MEMBER, @2, .text = $2, .a = $1, .b = NODE(NUMBER, @4, .number = $4)); }
	|	':' NUMBER			{ $$ = NODE(MEMBER, @$, .b = NODE(NUMBER, @2, .number = $2)); }
	|	declarator '[' ']'		{ $$ = add_size(tokens, $1, NODE(ARRAY, @$)); }
	|	declarator '[' expression ']' { $$ = add_size(tokens, $1, NODE(ARRAY, @$, .b = $3)); }

stars:		%empty				{ $$ = NULL; }
	|	stars '*'			{ $$ = NODE(POINTER, @$, .a = $1); }

enumerators:	enumerator			{ $$ = add(NONE, $1); }
	|	enumerators ',' enumerator	{ $$ = add($1, $3); }

enumerator:	NAME				{ $$ = NODE(SETTING, @1, .text = $1); }
	|	setting

%%

static int yylex(YYSTYPE *value, YYLTYPE *span, struct ktrace_tokens *tokens)
{
	struct ktrace_lexeme token;

	if (SCRIPT->condition_probe && !tokens->opener)
		return tokens->opener = TOKEN_CONDITION;
	token = ktrace_tokens_next(tokens);
	*span = token.span;
	if (token.text)
		value->TOKEN_NAME = token.text;
	else
		value->TOKEN_NUMBER = token.number;
	return token.kind;
}

/* Only a full stack comes here. */
static void yyerror(const YYLTYPE *span, struct ktrace_tokens *tokens, const char *message)
{
	ktrace_script_fail(SCRIPT, *span, "nesting is at most %d deep", KTRACE_MAX_NESTING);
}

static bool is_among(const yysymbol_kind_t *kinds, int count, yysymbol_kind_t kind)
{
	while (count--)
		if (kinds[count] == kind)
			return true;
	return false;
}

/* Dozens of tokens can start or continue an expression, and one word stands for them. */
static int name_expected(const yysymbol_kind_t *kinds, int count, const char **names)
{
	static const char *const enders[] = { "the end", "';'", "','", "'{'", "'}'",  "')'", "']'",
					      "':'",	 "'='", "'/' before '{'", "'..'" };
	bool is_value = is_among(kinds, count, YYSYMBOL_PARAMETER);
	bool is_operator = is_among(kinds, count, YYSYMBOL_SHL);
	int named = 0;

	if (is_among(kinds, count, YYSYMBOL_CONFIG)) {
		names[0] = yysymbol_name(YYSYMBOL_PROBE);
		return 1;
	}
	if (is_value)
		names[named++] = is_among(kinds, count, YYSYMBOL_IF) ? "a statement" : "an expression";
	for (int i = 0; i < count; i++) {
		const char *name = yysymbol_name(kinds[i]);
		bool is_shown = !is_value && !is_operator;

		for (size_t j = is_value ? 3 : 0; j < ARRAY_SIZE(enders); j++)
			is_shown |= !strcmp(name, enders[j]) && !(is_value && name[1] == '{');
		if (is_shown)
			names[named++] = name;
	}
	if (is_operator)
		names[named++] = "an operator";
	return named;
}

static int yyreport_syntax_error(const yypcontext_t *context, struct ktrace_tokens *tokens)
{
	yysymbol_kind_t kinds[YYNTOKENS];
	const char *names[YYNTOKENS + 1], *list = "";
	int count = name_expected(kinds, yypcontext_expected_tokens(context, kinds, YYNTOKENS), names);
	struct ktrace_excerpt span = *yypcontext_location(context);

	for (int i = 0; i < count; i++)
		list = ktrace_arena_format(&SCRIPT->arena, "%s%s%s", list,
					   !i ? "" : i == count - 1 ? " or " : ", ", names[i]);
	if (yypcontext_token(context) == YYSYMBOL_YYEOF)
		ktrace_script_fail(SCRIPT, span, "expected %s after this, not the end", list);
	ktrace_script_fail(SCRIPT, span, "expected %s, not '%.*s'", list,
			   (int)(span.end - span.start < 40 ? span.end - span.start : 40),
			   SCRIPT->text + span.start);
}

void ktrace_parse(struct ktrace_script *script)
{
	struct ktrace_tokens tokens = { .scan = { .script = script,
						  .is_at_top = !script->condition_probe } };

	ktrace_scan_start(&tokens.scan, script->code);
	yyparse(&tokens);
}
