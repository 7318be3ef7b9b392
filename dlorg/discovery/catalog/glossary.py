"""English for common words of German, Spanish, French, Portuguese, Italian and Dutch tables.

The classification and the embedder `minilm` know only English. A few translated words are enough to place a table.
"""

import unicodedata
from functools import lru_cache

from dlorg.embed.words import is_word, tokens

SHORTEST, SHORTEST_INSIDE = 4, 6  # letters of a beginning, and of a part in the middle of a compound

# Each English word is followed by the beginnings of its translations, without accents.
_ENTRIES = """
accident unfall unfaell acidente accidente ongeval, actor schauspieler acteur attore, air luft, airport flughaf
aeropuerto aeroport luchthaven, album alben, animal tier dieren animaux, apartment wohnung vivienda logement moradia
woning, artist kunstler kuenstler artista kunstenaar, author autor auteur, bank banco banque banca, births geburt
nacimiento naissance nascimento nascit geboorte, book buch buecher bucher libro livre livro boek, budget haushalt
presupuesto orcamento bilancio begroting, building gebaeude gebaude edificio batiment gebouw, bus autobus onibus, cancer
krebs kanker, candidate kandidat candidato candidat, city stadt staedte ciudad ville cidade citta, climate klima clima,
company unternehmen firma empresa entreprise azienda bedrijf, concert konzert concierto, contract vertrag vertraeg
contrato contrat, country laender pais paese, course kurs curso corso, court gericht juzgado rechtbank, crime straftat
kriminal delito delit reato misdrijf, crop ernte cultivo cosecha recolte colheita, customer kunde cliente klant, deaths
todes sterb defuncion muerte fallecid deces obito decessi overled, disease krankheit erkrank enfermedad maladie doenca
malatti ziekte, doctor arzt aerzt medico medecin, driver fahrer conducteur motorista, election wahl eleccion eleic
elezion verkiezing, electricity strom electricidad electricite eletricidade, emissions emision emisso uitstoot, employee
mitarbeiter angestellt empleado funcionario dipendent werknemer, energy energi, enrollment matricula einschreib, exam
pruefung prufung examen, expenditure ausgabe gasto depense despesa uitgave, film pelicula filme, fire feuer incendi,
flight flug flueg vuelo vlucht, food lebensmittel alimento voedsel, forest wald bosque foret floresta, game spiel juego
jogo, health gesundheit salud sante saude gezondheid, hospital krankenhaus klinik hopital ospedal ziekenhuis, household
hogar menage domicilio, incidence inzidenz incidencia, income einkommen ingreso renda reddito inkomen, influenza grippe
gripe griep, insurance versicherung seguro verzekering, invoice rechnung factura facture fatura fattura factuur, library
bibliothe bibliotec, license lizenz licencia, loan darlehen prestamo emprestimo, medicine medikament arznei medicament,
municipality gemeinde municipio commune comune gemeente, museum museo musee museu, music musik musica musique, order
bestellung pedido commande ordine bestelling, park parque parco, party partei partido partij, patient paciente pazient,
payment zahlung pago paiement pagamento betaling, permit genehmigung permiso vergunning, player spieler jugador joueur
jogador, police polizei policia polizia politie, population bevoelkerung bevolkerung einwohner poblacion populacao
habitant popolazione bevolking, poverty armut pobreza pauvrete, price preis precio prix preco prezz prijs, product
produkt producto produit produto prodott, rainfall niederschlag lluvia pluie chuva neerslag, rent miete alquiler loyer
aluguel, revenue einnahm umsatz receita omzet, river fluss fleuve riviere, road strasse carretera rodovia strada, salary
gehalt lohn salario sueldo salaire stipendi, sales verkauf verkaeuf venta vente venda vendit verkoop, school schul
escuela colegio ecole escola scuol, ship schiff barco navire navio, singer saenger sanger cantante chanteur, song lied
cancion chanson, stadium stadion estadio, store geschaeft tienda magasin loja, student schueler schuler alumn estudiante
eleve etudiant aluno leerling, supplier lieferant proveedor fournisseur fornecedor fornitor, tax steuer impuesto impot
imposto belasting, teacher lehrer docente profesor enseignant, team mannschaft equipo equipe squadra, temperature
temperatur, traffic verkehr trafico trafic transito verkeer, train bahn zuege tren treno, tree baum baeume arbol arbre
arvore, unemployment arbeitslos desempleo chomage desemprego disoccup werkloos, university universit hochschul
universidad, vaccination impf vacun vacin vaccin, vehicle fahrzeug vehiculo vehicule veiculo veicol voertuig, votes
stimme voto stemmen, waste abfall abfaell residuo dechet lixo rifiuti afval, wastewater abwasser esgoto, water wasser
agua acqua, weather wetter meteo
"""
_ENGLISH = {start: english for english, *starts in map(str.split, _ENTRIES.split(",")) for start in starts}


def glosses(text: str) -> list[str]:
    """Return the English for those words of a text that are in the glossary."""
    return [english for token in tokens(text) for english in _translate(token)]


@lru_cache(maxsize=100_000)
def _translate(token: str) -> tuple[str, ...]:
    if not SHORTEST <= len(token) <= 40 or is_word(token):
        return ()
    word = unicodedata.normalize("NFKD", token.replace("ß", "ss")).encode("ascii", "ignore").decode()
    found, first = [], 0
    while first < len(word):
        ends = range(len(word), first + (SHORTEST_INSIDE if first else SHORTEST) - 1, -1)
        end = next((end for end in ends if word[first:end] in _ENGLISH), 0)
        # Before an English word, a short beginning is more likely part of a name that was glued together.
        if end and (end - first > SHORTEST or len(word) - end < 3 or not is_word(word[end:])):
            found.append(_ENGLISH[word[first:end]])
        first = max(end, first + 1)
    return tuple(found)
