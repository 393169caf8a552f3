/* SPDX-License-Identifier: GPL-2.0-only */
/* The preprocessor has taken out the comments. tokens.c says when a probe's name is due. */
%option reentrant prefix="ktrace_lexer_" extra-type="struct ktrace_scan *"
%option noyywrap nounput noinput nodefault never-interactive 8bit warn
%option noyyalloc noyyrealloc noyyfree

%{
#include "lang/tokens.h"
#include "generated/parser.h"

#define YY_USER_ACTION advance(yyextra, yyleng);
#define FAIL(...) ktrace_script_fail(yyextra->script, yyextra->token.span, __VA_ARGS__)
#define WITH_TEXT(kind) (yyextra->token.text = copy(yyextra, yytext, yyleng), kind)
#define WITH_NUMBER(kind, value) (yyextra->token.number = (value), kind)
#define STRING_HERE ktrace_literal_string(yyextra, yytext)

static void advance(struct ktrace_scan *scan, size_t length)
{
	struct ktrace_excerpt *span = &scan->token.span;

	if (!scan->is_macro)
		*span = (struct ktrace_excerpt){ span->end, span->end + length };
}

static char *copy(struct ktrace_scan *scan, const char *text, size_t length)
{
	return ktrace_arena_copy(&scan->script->arena, text, length);
}
%}

%x TOP

SPACE	[ \t\r\n\f\v]
NAME	[A-Za-z_][A-Za-z0-9_]*
QUOTED	\"([^"\\\n]|\\.)*\"
PACKED	"__attribute__"{SPACE}*"(("{SPACE}*("packed"|"__packed__"){SPACE}*"))"
 /* A slash belongs to a probe's name only as part of a path, which a colon ends. */
PLAIN	[^ \t\r\n\f\v,;{}/"()]
PART	{PLAIN}|{QUOTED}|"("([^()"\n]|{QUOTED})*")"|"/"[A-Za-z0-9_.+*$@/~\x80-\xff-]*":"

%%

	BEGIN(yyextra->is_at_top ? TOP : INITIAL);

<*>{SPACE}+
<*>{PACKED}		return TOKEN_PACKED;
<*>"struct"		return WITH_TEXT(TOKEN_STRUCT);
<*>"union"		return WITH_TEXT(TOKEN_UNION);
<*>"enum"		return WITH_TEXT(TOKEN_ENUM);
<*>"typedef"		return WITH_TEXT(TOKEN_TYPEDEF);
<*>"let"		return WITH_TEXT(TOKEN_LET);
<*>[,;{}]		return *yytext;

<TOP>"config"/{SPACE}*"="	return TOKEN_CONFIG;
<TOP>"probe"{SPACE}
<TOP>("fn"|"function")/{SPACE}	FAIL("functions of the script's own are not supported");
<TOP>"macro"/{SPACE}	FAIL("macro is not supported; #define takes parameters");
<TOP>"import"/{SPACE}	FAIL("import is not supported");
<TOP>"global"/{SPACE}	FAIL("global is not supported; a name that starts with @ is global");
<TOP>"/"		return TOKEN_PREDICATE;
<TOP>{PLAIN}{PART}*	return WITH_TEXT(TOKEN_PROBE);

"if"			return WITH_TEXT(TOKEN_IF);
"else"			return WITH_TEXT(TOKEN_ELSE);
"while"			return WITH_TEXT(TOKEN_WHILE);
"for"			return WITH_TEXT(TOKEN_FOR);
"unroll"		return WITH_TEXT(TOKEN_UNROLL);
"break"			return WITH_TEXT(TOKEN_BREAK);
"continue"		return WITH_TEXT(TOKEN_CONTINUE);
"return"		return WITH_TEXT(TOKEN_RETURN);
"sizeof"		return WITH_TEXT(TOKEN_SIZEOF);
"offsetof"		return WITH_TEXT(TOKEN_OFFSETOF);
"const"|"volatile"|"__user"|"__rcu"
"signed"|"unsigned"|"char"|"short"|"int"|"long"	return WITH_TEXT(TOKEN_INTEGER_WORD);

{NAME}			return WITH_TEXT(TOKEN_NAME);
"$"{NAME}		return WITH_TEXT(TOKEN_VARIABLE);
"@"{NAME}?		return WITH_TEXT(TOKEN_MAP);
"$"[1-9][0-9]{0,8}	return WITH_NUMBER(TOKEN_PARAMETER, strtoul(yytext + 1, NULL, 10));
"$#"			return WITH_NUMBER(TOKEN_NUMBER, yyextra->script->parameter_count);
[0-9][A-Za-z0-9_]*	return WITH_NUMBER(TOKEN_NUMBER, ktrace_literal_number(yyextra, yytext));
'([^'\\\n]|\\.[0-9A-Fa-f]{0,2})'	return WITH_NUMBER(TOKEN_NUMBER, (unsigned char)*STRING_HERE);
{QUOTED}		yyextra->token.text = STRING_HERE; return TOKEN_STRING;
\"			FAIL("this string does not end on its line");

"/"/{SPACE}*"{"		return TOKEN_PREDICATE_END;
"<<="			return WITH_NUMBER(TOKEN_UPDATE, OPERATOR_SHL);
">>="			return WITH_NUMBER(TOKEN_UPDATE, OPERATOR_SHR);
[-+*/%&|^]"="		return WITH_NUMBER(TOKEN_UPDATE, *yytext);
"++"|"--"		return WITH_NUMBER(TOKEN_STEP, *yytext);
"<<"			return TOKEN_SHL;
">>"			return TOKEN_SHR;
"<="			return TOKEN_LE;
">="			return TOKEN_GE;
"=="			return TOKEN_EQ;
"!="			return TOKEN_NE;
"&&"			return TOKEN_AND;
"||"			return TOKEN_OR;
".."			return TOKEN_RANGE;
"->"			return '.';
[-+*/%&|^~!<>=?:.()\[\]]	return *yytext;

<*>[\x80-\xff]+		FAIL("only a string or a comment can hold text that is not ASCII");
<*>.			FAIL("this character means nothing here");

%%

/* The lexer's memory goes with the script's, however the parse ends. */
void *yyalloc(yy_size_t size, yyscan_t lexer)
{
	return ktrace_arena_get(&yyget_extra(lexer)->script->arena, size);
}

/* Only the buffers of files and a stack of buffers grow, and there are none. */
void *yyrealloc(void *block, yy_size_t size, yyscan_t lexer)
{
	abort();
}

void yyfree(void *block, yyscan_t lexer)
{
}

void ktrace_scan_start(struct ktrace_scan *scan, const char *text)
{
	yylex_init_extra(scan, &scan->lexer);
	yy_scan_string(text, scan->lexer);
}

struct ktrace_lexeme ktrace_scan_next(struct ktrace_scan *scan)
{
	scan->token = (struct ktrace_lexeme){ .span = scan->token.span };
	scan->token.kind = yylex(scan->lexer);
	return scan->token;
}
